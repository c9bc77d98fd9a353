//go:build interop

package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// trial is a short session whose replies are fixed.
type trial struct {
	name     string
	revision protocol.Revision
	// steps are the methods that are called, of which the first is the handshake. replies has their replies, without ids.
	steps   []string
	replies protocol.JSON
	mutated bool
}

func sampleReply(revision protocol.Revision, method, text string) protocol.JSON {
	result := protocol.JSON(strings.ReplaceAll(sampleParts.Replace(text), "$REVISION", string(revision)))
	if revision.Modern() {
		result = protocol.JSON(shorthand.Replace(`{$DONE}`)).Merge(result)
		if method != protocol.CallTool && method != protocol.GetPrompt && method != protocol.Complete {
			result = result.Merge(protocol.JSON(shorthand.Replace(`{$CACHE}`)))
		}
	}
	return protocol.Object(protocol.M("jsonrpc", protocol.String("2.0")), protocol.M("result", result))
}

// trialOf returns the session that leads to a sample, and goes on from it.
func trialOf(revision protocol.Revision, s sample) trial {
	tr := trial{name: string(revision) + " " + s.method, revision: revision, replies: protocol.Object()}
	add := func(method, result string) {
		tr.steps, tr.replies = append(tr.steps, method), tr.replies.With(method, sampleReply(revision, method, result))
	}
	switch {
	case s.method == protocol.Initialize || s.method == protocol.Discover:
	case revision.Modern():
		add(protocol.Discover, `{"supportedVersions":["2026-07-28"],$CAPABILITIES}`)
	default:
		add(protocol.Initialize, `{"protocolVersion":"$REVISION",$CAPABILITIES,"serverInfo":{"name":"shop","version":"1"}}`)
	}
	if s.method == protocol.CallTool {
		tool := protocol.JSON(`{"name":"order","inputSchema":{"type":"object"}}`).With("outputSchema", protocol.When(s.output != "", protocol.JSON(s.output)))
		add(protocol.ListTools, `{"tools":[`+string(tool)+`]}`)
	}
	add(s.method, s.result)
	if s.call != "" {
		add(protocol.CallTool, s.call)
	}
	if kind, isList := protocol.ListKindOf(s.method); isList {
		tr.replies = tr.replies.With("last page", sampleReply(revision, s.method, `{"`+kind.Member()+`":[]}`))
	}
	return tr
}

// mutations returns what may take the place of a member: nothing, each type, more members, and bad values of its format.
func mutations(path []string, value protocol.JSON) []protocol.JSON {
	all := slices.Concat(oddValues, []protocol.JSON{protocol.String("")})
	if kindOf(value)&aNumber != 0 {
		all = append(all, protocol.JSON(`2`), protocol.JSON(`1e19`), protocol.String(string(value)))
	}
	if value.IsObject() {
		all = append(all, value.With("odd", protocol.Bool(true)))
	}
	if value.IsObject() && slices.Contains(path, "outputSchema") {
		all = append(all, value.With("nullable", protocol.Bool(true)), value.With("id", protocol.String("a")))
	}
	name := path[len(path)-1]
	if _, err := strconv.Atoi(name); err == nil {
		name = path[len(path)-2]
	}
	for _, text := range badTexts[name] {
		all = append(all, protocol.String(text))
	}
	switch name {
	case "values":
		all = append(all, protocol.Strings(slices.Repeat([]string{"a"}, 101)...))
	case "extensions", "_meta":
		all = append(all, value.With("no id!", protocol.Object()))
	}
	return slices.DeleteFunc(all, func(other protocol.JSON) bool { return string(other) == string(value) })
}

// trialsOf returns each sample's session as it is, and with each mutation of each part of the sample.
func trialsOf(revision protocol.Revision) []trial {
	var trials []trial
	for _, s := range samples {
		if revision < s.since || s.legacy && revision.Modern() {
			continue
		}
		valid := trialOf(revision, s)
		trials = append(trials, valid)
		reply := valid.replies.Get(s.method)
		mutate := func(change string, other protocol.JSON) {
			trials = append(trials, trial{valid.name + " " + change, revision, valid.steps, valid.replies.With(s.method, other), true})
		}
		for _, pointer := range pointers(reply, "") {
			if s.method == protocol.Discover && pointer == "/result" {
				// That is how an older server may turn the probe down.
				continue
			}
			path := schema.Segments(pointer)
			for _, other := range mutations(path, resolve(reply, pointer)) {
				mutate(fmt.Sprintf("%s = %.50s", pointer, string(other)), replaced(reply, path, other))
			}
		}
		mutate("with a further member", reply.With("odd", protocol.Bool(true)))
		if kind, isList := protocol.ListKindOf(s.method); isList {
			mutate("without its "+kind.String(), protocol.JSON(`{"jsonrpc":"2.0","error":{"code":-32601,"message":"Method not found"}}`))
		}
	}
	return trials
}

var stepParams = map[string]string{
	protocol.Initialize:   `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"judge","version":"1"}}`,
	protocol.CallTool:     `{"name":"order","arguments":{}}`,
	protocol.ReadResource: `{"uri":"shop://orders/1"}`,
	protocol.GetTask:      `{"taskId":"t"}`,
	protocol.GetPrompt:    `{"name":"review"}`,
	protocol.Complete:     `{"ref":{"type":"ref/prompt","name":"review"},"argument":{"name":"tone","value":""}}`,
}

// play goes through the trial as the clients do, and returns what mcploupe check would find against the server.
func (tr trial) play(t *testing.T) (found []*session.Finding) {
	var transcript strings.Builder
	id := int64(0)
	exchange := func(method string, params, reply protocol.JSON) {
		id++
		if tr.revision.Modern() {
			params = params.Merge(protocol.JSON(shorthand.Replace(`{$BARE}`)))
		}
		fmt.Fprintf(&transcript, "> {\"id\":%d,\"method\":%q,\"params\":%s}\n", id, method, params)
		// The space keeps Play from adding a "jsonrpc" that was taken out.
		fmt.Fprintf(&transcript, "< { %s\n", reply.With("id", protocol.Int(id))[1:])
	}
	for _, method := range tr.steps {
		reply := tr.replies.Get(method)
		exchange(method, protocol.Object().Merge(protocol.JSON(stepParams[method])), reply)
		if method == protocol.Initialize {
			transcript.WriteString(`> {"method":"notifications/initialized"}` + "\n")
		}
		if cursor := reply.Get("result", "nextCursor"); cursor.IsString() {
			exchange(method, protocol.Object(protocol.M("cursor", cursor)), tr.replies.Get("last page"))
		}
	}
	// There are too many sessions to leave open until the test ends.
	live := session.New(recordings.Create(recordings.Options{Off: true}), NewThorough())
	defer live.Close()
	sessiontest.Play(t, live, transcript.String())
	live.Read(func(state *session.State) {
		for _, group := range state.Findings {
			if group.Rule == session.InternalFault {
				t.Errorf("%s: %s", tr.name, group.Findings[0].Detail)
			}
			found = append(found, group.Findings...)
		}
	})
	return slices.DeleteFunc(found, func(f *session.Finding) bool { return f.Side != protocol.Server })
}

// allowedYetRefused reports whether a finding is of something that the specification allows, so that it may not fail a check.
func allowedYetRefused(f *session.Finding) bool {
	switch f.Rule {
	case memberForeign, toolOutputFormat, schemaUnportable, integerUnsafe, envelopeExtra:
		return true
	case timestampInvalid, listRefused:
		// Other forms of ISO 8601, and a server with no templates.
		return f.Severity == session.Hint
	}
	// This makes the check incomplete.
	return f.Rule == schemaUnchecked
}

// verdicts is what was made of a trial.
type verdicts struct {
	trial
	findings []*session.Finding
	// refusals has the word of each judge that was asked, by its place among the judges.
	refusals []*string
}

// needsJudge reports whether a judge speaks the trial's era, and has something to add. The clients treat
// all revisions of an era alike, so in the older ones they are spared what fails a check in any case.
func (v *verdicts) needsJudge(judge peers.Judge) bool {
	if v.revision.Modern() {
		return judge.Modern
	}
	return v.revision == protocol.LatestLegacy || !slices.ContainsFunc(v.findings, func(f *session.Finding) bool { return f.Severity == session.Must })
}

func askJudge(t *testing.T, place int, judge peers.Judge, all []*verdicts) {
	asked := slices.DeleteFunc(slices.Clone(all), func(v *verdicts) bool { return !v.needsJudge(judge) })
	var trials []protocol.JSON
	for _, v := range asked {
		trials = append(trials, protocol.Object(
			protocol.M("revision", protocol.String(string(v.revision))), protocol.M("steps", protocol.Strings(v.steps[1:]...)), protocol.M("replies", v.replies)))
	}
	refused := 0
	for index, refusal := range judge.Refusals(t, trials) {
		asked[index].refusals[place] = &refusal
		if refusal != "" {
			refused++
		}
	}
	t.Logf("refused %d of %d", refused, len(asked))
	if refused < len(asked)/4 {
		t.Error("that is too few for a judge")
	}
}

// fault says how mcploupe falls short of the judges, or returns "".
func (v *verdicts) fault(judges []peers.Judge) string {
	refusal, takenByTypeScript := "", false
	for place, word := range v.refusals {
		switch {
		case word == nil:
		case *word != "":
			refusal = fmt.Sprintf("%s refuses it: %.200s", judges[place].Name, *word)
		case judges[place].TypeScript:
			takenByTypeScript = true
		}
	}
	accounts := func(f *session.Finding) bool { return f.Severity == session.Must || allowedYetRefused(f) }
	switch {
	case !v.mutated && len(v.findings) > 0:
		return fmt.Sprintf("is valid, but has the finding %s: %s", v.findings[0].Rule.ID, v.findings[0].Detail)
	case refusal == "":
	case !v.mutated:
		return "is valid, but " + refusal
	case len(v.findings) == 0:
		return "has no finding, but " + refusal
	case !takenByTypeScript && !slices.ContainsFunc(v.findings, accounts):
		return fmt.Sprintf("passes with %s, but no TypeScript client takes it, and %s", v.findings[0].Rule.ID, refusal)
	}
	return ""
}

func TestInteropWhatAnOfficialClientRefusesHasAFinding(t *testing.T) {
	judges := peers.Judges(t)
	var all []*verdicts
	for _, revision := range protocol.Revisions() {
		for _, tr := range trialsOf(revision) {
			all = append(all, &verdicts{tr, tr.play(t), make([]*string, len(judges))})
		}
	}
	t.Logf("%d trials", len(all))
	t.Run("judges", func(t *testing.T) {
		for place, judge := range judges {
			t.Run(judge.Name, func(t *testing.T) {
				t.Parallel()
				askJudge(t, place, judge, all)
			})
		}
	})
	for _, v := range all {
		if fault := v.fault(judges); fault != "" {
			t.Error(v.name, fault)
		}
	}
}
