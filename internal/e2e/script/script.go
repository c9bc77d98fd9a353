// Package script is a stdio server for tests that does exactly what it is told, right or wrong.
//
//	server := script.New(protocol.Rev20251125).
//		Tools(`{"name":"slow","inputSchema":{"type":"object"}}`).
//		On("tools/call slow", script.Line("not JSON"), script.Await("notifications/cancelled"), script.Exit(3))
//	command := server.Command(t) // or server.Serve(in, out, stderr), in this process
//
// In the text of any step, $id stands for the id of the message being handled,
// $params for its params, $token for its progress token, $filter for what it listens
// for, $answer for the response to the latest Ask, and $n for the round of the
// enclosing Repeat, from 1. Spell a schema's own "$id" as "\u0024id".
package script

import (
	"fmt"
	"strings"
	"time"

	"mcploupe/protocol"
)

// Server is a script. Its fields are exported only so that it can be handed to a process.
type Server struct {
	Startup, Shutdown []Step
	Turns             map[string][][]Step
	Defaults          map[string][]Step
	Modern            bool
	Journal           string // the file of received lines
}

// Capabilities is the member with which a new Server declares what it has.
const Capabilities = `"capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true},` +
	`"prompts":{"listChanged":true},"logging":{}}`

// New returns a correct server of one revision that has no tools, resources or
// prompts. A request that it has no steps for gets the error -32601.
func New(revision protocol.Revision) *Server {
	s := &Server{Turns: map[string][][]Step{}, Defaults: map[string][]Step{}, Modern: revision.Modern()}
	const identity = `{"name":"scripted","version":"1.0.0"}`
	if s.Modern {
		s.Defaults[protocol.Discover] = s.cached(fmt.Sprintf(`"supportedVersions":[%q],%s,"_meta":{%q:%s}`,
			revision, Capabilities, protocol.MetaServerInfo, identity))
		s.Defaults[protocol.Listen] = []Step{Notify(protocol.ListenAcknowledged,
			fmt.Sprintf(`{"notifications":$filter,"_meta":{%q:$id}}`, protocol.MetaSubscriptionID))}
	} else {
		s.Defaults[protocol.Initialize] = []Step{Result(fmt.Sprintf(`{"protocolVersion":%q,%s,"serverInfo":%s}`, revision, Capabilities, identity))}
		for _, method := range []string{protocol.Ping, protocol.SetLogLevel, protocol.Subscribe, protocol.Unsubscribe} {
			s.Defaults[method] = []Step{Result(`{}`)}
		}
	}
	return s.Tools().Resources().Templates().Prompts()
}

func (s *Server) cached(members string) []Step {
	if s.Modern {
		members = `"resultType":"complete","ttlMs":0,"cacheScope":"public",` + members
	}
	return []Step{Result("{" + members + "}")}
}

func (s *Server) list(method, name string, entries []string) *Server {
	s.Defaults[method] = s.cached(fmt.Sprintf("%q:[%s]", name, strings.Join(entries, ",")))
	return s
}

// Tools sets the entries of tools/list.
func (s *Server) Tools(entries ...string) *Server {
	return s.list(protocol.ListTools, "tools", entries)
}

// Resources sets the entries of resources/list.
func (s *Server) Resources(entries ...string) *Server {
	return s.list(protocol.ListResources, "resources", entries)
}

// Templates sets the entries of resources/templates/list.
func (s *Server) Templates(entries ...string) *Server {
	return s.list(protocol.ListTemplates, "resourceTemplates", entries)
}

// Prompts sets the entries of prompts/list.
func (s *Server) Prompts(entries ...string) *Server {
	return s.list(protocol.ListPrompts, "prompts", entries)
}

// On says what to do when a request or notification arrives; no steps means silence.
// The key is a method, or a method, a space and the tool, prompt, URI or task that it names.
// Given again for the same key, the steps serve the next such message; the last ones repeat.
//
// Steps run before the next message is read, until one of them has to wait.
func (s *Server) On(key string, steps ...Step) *Server {
	s.Turns[key] = append(s.Turns[key], steps)
	return s
}

// AtStart adds steps that run to their end before anything is read.
func (s *Server) AtStart(steps ...Step) *Server {
	s.Startup = append(s.Startup, steps...)
	return s
}

// AtEOF adds steps that run when stdin closes. After them the server exits with 0.
func (s *Server) AtEOF(steps ...Step) *Server {
	s.Shutdown = append(s.Shutdown, steps...)
	return s
}

type action uint8

const (
	write action = iota
	writeStderr
	ask
	await
	sleep
	repeat
	exit
)

// Step is one thing that the server does.
type Step struct {
	Action action
	Text   string
	Number int64
	Steps  []Step
}

// Raw writes bytes to stdout, with no line feed.
func Raw(text string) Step { return Step{Action: write, Text: text} }

// Line writes a line to stdout.
func Line(text string) Step { return Raw(text + "\n") }

// oneLine lets a test lay out JSON on several lines.
func oneLine(text string) string { return strings.NewReplacer("\n", "", "\t", "").Replace(text) }

// Result answers the request with exactly this result.
func Result(result string) Step {
	return Line(`{"jsonrpc":"2.0","id":$id,"result":` + oneLine(result) + `}`)
}

// Text answers a tool call with one text block, in a form that suits every revision.
func Text(text string) Step {
	return Result(`{"resultType":"complete","content":[{"type":"text","text":` + string(protocol.String(text)) + `}]}`)
}

// Error answers the request with an error.
func Error(code int64, message string) Step {
	return Line(string(protocol.NewError("$id", &protocol.Error{Code: code, Message: message})))
}

// Notify sends a notification; params may be empty.
func Notify(method, params string) Step {
	return Line(string(protocol.NewNotification(method, protocol.JSON(oneLine(params)))))
}

// Ask sends a request with the given id, as JSON text, and waits for the response.
func Ask(id protocol.ID, method, params string) Step {
	return Step{Action: ask, Text: string(id), Steps: []Step{Line(string(protocol.NewRequest(id, method, protocol.JSON(oneLine(params)))))}}
}

// RawStderr writes bytes to stderr, with no line feed.
func RawStderr(text string) Step { return Step{Action: writeStderr, Text: text} }

// Stderr writes a line to stderr.
func Stderr(text string) Step { return RawStderr(text + "\n") }

// Await waits for a message with this method that no other Await has claimed.
func Await(method string) Step { return Step{Action: await, Text: method} }

// Sleep lets time pass.
func Sleep(duration time.Duration) Step { return Step{Action: sleep, Number: int64(duration)} }

// Repeat runs steps several times.
func Repeat(times int, steps ...Step) Step {
	return Step{Action: repeat, Number: int64(times), Steps: steps}
}

// Exit ends the server at once.
func Exit(code int) Step { return Step{Action: exit, Number: int64(code)} }
