package session_test

import (
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session/sessiontest"
)

func TestTheProbesLogIsNoCause(t *testing.T) {
	const probe = `> {"id":"p","method":"server/discover"}
		< {"id":"p","error":{"code":-32602,"message":"Invalid request parameters"}}`
	for name, record := range map[string]string{
		"plain": `WARNING:root:Failed to validate request: 2 validation errors for ClientRequest
PingRequest.method
  Input should be 'ping' [type=literal_error, input_value='server/discover']
    For further information visit https://errors.pydantic.dev/2.12/v/literal_error
CallToolRequest.params.name
  Field required [type=missing]`,
		"Rich": `[01/04/27 10:00:00] WARNING  Failed to validate request: 2        session.py:383
                             validation errors for ClientRequest
                             PingRequest.method
                               Input should be 'ping'
                             [type=literal_error,
                                 For further information visit`,
	} {
		live, state := play(t, probe)
		for line := range strings.SplitSeq("starting\n"+record+"\n                    INFO     ready\nout of memory", "\n") {
			live.Append(protocol.Frame{Conn: 1, From: protocol.Server, Channel: protocol.Stderr, Data: []byte(line)})
		}
		sessiontest.Play(t, live, `! Failed to validate request: a later one`)
		said := strings.Join(strings.Fields(strings.Join(live.LoadConnectionCauses(nil).Text(99), "|")), " ")
		expect(t, name, said, "starting| INFO ready|out of memory|Failed to validate request: a later one")
		expect(t, name+" lines", state.TraceAt(4).Lines, 6)
	}
}
