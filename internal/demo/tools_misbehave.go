package demo

import (
	"errors"

	"mcploupe/protocol"
)

func misbehaveTool() tool {
	return tool{
		name: "misbehave", title: "Misbehave on purpose", annotations: readOnly,
		description: "Makes one of the mistakes that real servers make, so that you can see it reported as a *finding*.",
		input: `{"type":"object","properties":{"how":{"type":"string","default":"stray_output","oneOf":[
			{"const":"stray_output","title":"Print a log line to stdout"},
			{"const":"invalid_json","title":"Send broken JSON"},
			{"const":"unmatched_reply","title":"Answer a request that nobody sent"},
			{"const":"unknown_progress","title":"Report progress under an unknown token"},
			{"const":"wrong_output","title":"Break the output schema"},
			{"const":"bad_content","title":"Return an image that is not base64"},
			{"const":"escapes","title":"Return terminal escape sequences"},
			{"const":"hang","title":"Never answer"},
			{"const":"crash","title":"Exit in the middle of the call"}]}}}`,
		output: `{"type":"object","properties":{"misbehaved":{"type":"string"}},"required":["misbehaved"]}`,
		run:    misbehave,
	}
}

func misbehave(r *request, args protocol.JSON) (protocol.JSON, error) {
	how := args.Get("how")
	report := fill(`{"misbehaved":%s}`, how)
	switch how.Text() {
	case "stray_output":
		r.send([]byte("connected to db"))
	case "invalid_json":
		r.send([]byte(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":NaN}}`))
	case "unmatched_reply":
		r.send(protocol.NewResult(`"nobody-asked"`, protocol.Object()))
	case "unknown_progress":
		r.notify(protocol.Progress, protocol.JSON(`{"progressToken":"nobody-asked","progress":1}`))
	case "wrong_output":
		return structured(protocol.JSON(`{"misbehaved":42}`)), nil
	case "bad_content":
		return structured(report, protocol.JSON(`{"type":"image","mimeType":"image/png","data":"not base64!"}`)), nil
	case "escapes":
		return structured(report, textBlock("\x1b[2J\x1b[31mred\x1b[0m \x1b]0;a new title\a and a bell\a")), nil
	case "crash":
		if r.peer.Crash == nil {
			return nil, toolFailure("The server crashes only on stdio, where it has a single client.")
		}
		r.server.stderr.Print("fatal: the ledger is on fire")
		r.peer.Crash(errors.New("the demo server crashed, as it was asked to"))
		fallthrough
	case "hang":
		<-r.ctx.Done()
		return nil, r.ctx.Err()
	}
	return structured(report), nil
}
