package filter_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/session/lint"
	"mcploupe/session/sessiontest"
)

// The handshake is frames 1 to 3, so these are 4 to 15.
const transcript = sessiontest.Legacy + `
> {"id":2,"method":"tools/call","params":{"name":"Search","arguments":{"query":"red pens"}}}
< {"id":2,"result":{"content":[{"type":"text","text":"caf\u00e9 found"}]}}
> {"id":"x7","method":"tools/call","params":{"name":"drop_order"}}
< {"id":"x7","error":{"code":-32602,"message":"no such order"}}
< {"method":"notifications/message","params":{"level":"info","data":"warming up"}}
< {"method":"notifications/message","params":{"level":"error","logger":"db","data":"disk full"}}
! see https://example.com/help (soon)
< connected to db
< {"method":"notifications/tools/list_changed"}
> {"id":3,"method":"tools/call","params":{"name":"export","task":{}}}
< {"id":3,"result":{"task":{"taskId":"9f2c41","status":"working","createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":null}}}
> {"id":4,"method":"tools/list"}
`

func played(t testing.TB) *session.Session {
	live := sessiontest.New(t, lint.New())
	sessiontest.Play(t, live, transcript)
	return live
}

type failer interface{ Fatalf(string, ...any) }

// selected returns what a filter picks, having checked that it picks the same in bulk and frame by frame.
func selected(t failer, live *session.Session, expression string) []protocol.Seq {
	f, err := filter.Parse(expression)
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	bulk, err := f.Select(context.Background(), live, 0, 1000)
	var single []protocol.Seq
	err = errors.Join(err, live.Log.Scan(context.Background(), 1, 1000, func(frame protocol.Frame) bool {
		if f.Match(live.State(), frame) {
			single = append(single, frame.Seq)
		}
		return true
	}))
	if err != nil || !slices.Equal(bulk, single) {
		t.Fatalf("%s: %v in bulk, %v one by one, error %v", expression, bulk, single, err)
	}
	return bulk
}

var picks = map[string][]protocol.Seq{
	`PENS`: {4}, `"red pens"`: {4}, `'red pens'`: {4}, `pens red`: {4}, `"pens red"`: nil, `café`: {5},
	`"query":"red`: {4}, `-32602`: {7}, `https://example.com/help`: {10}, `"(soon)"`: {10},
	`method:tools/list`: {15}, `method:tools/list*`: {15}, `METHOD:Initialize`: {1, 2}, `method:*changed`: {12},
	`tool:search`: {4, 5}, `tool:sea`: nil, `tool:*order,search`: {4, 5, 6, 7}, `id:x7`: {6, 7}, `id:#2`: {4, 5},
	`status:error`: {6, 7}, `status:open`: {13, 14, 15}, `is:failed from:client`: {6}, `task:9f`: {13, 14},
	`level:info`: {8, 9}, `level:WARN`: {9}, `level<error`: {8}, `level=info`: {8},
	`is:stderr|stray`: {10, 11}, `rule:stdio-*`: {11}, `is:finding db`: {11}, `is:reply tool:*`: {5, 7, 14},
	`took>1h`: nil, `took<60 tool:*`: {4, 5, 6, 7}, `size<=15B`: {11}, `size>0.25kB`: {1, 2},
	`db -is:log`: {11}, `db AND not is:stray`: {9}, `pens or disk full`: {4, 9}, `(pens or disk) !(from:client)`: {9},
}

func TestTermsPickFrames(t *testing.T) {
	live := played(t)
	for expression, want := range picks {
		if got := selected(t, live, expression); !slices.Equal(got, want) {
			t.Errorf("%s picks %v, want %v", expression, got, want)
		}
	}
}

func TestErrorsNameTheColumnAndTheFix(t *testing.T) {
	for expression, want := range map[string]string{
		`é metod:ping`:           "column 3: there is no field metod: try method",
		`status:faild`:           "column 8: status cannot be faild: try failed",
		`from:me`:                "use one of client, server",
		`took>fast`:              "column 6: fast is not an amount that took takes: write it as in took>500ms",
		`size:10`:                "column 5: size does not take :",
		`tool: x`:                "column 6: tool: needs a value",
		`a "b`:                   "column 3: this quote is never closed",
		`(a or b`:                "column 1: this ( is never closed",
		`a) b`:                   "column 2: this ) closes nothing",
		`a or`:                   "column 3: nothing follows or",
		`or a`:                   "column 1: no term comes before or",
		strings.Repeat("(", 100): "nests too deeply",
		strings.Repeat("a", 5e3): "too long",
	} {
		if _, err := filter.Parse(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: error %v, want %q", expression, err, want)
		}
	}
}

func TestOperatorsAreSetOperations(t *testing.T) {
	live := played(t)
	all := selected(t, live, " ")
	var terms []string
	for term := range picks {
		terms = append(terms, "("+term+")")
	}
	slices.Sort(terms)
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.SampledFrom(terms).Draw(t, "a"), rapid.SampledFrom(terms).Draw(t, "b")
		inA, inB := selected(t, live, a), selected(t, live, b)
		for expression, holds := range map[string]func(a, b bool) bool{
			a + " " + b:                 func(a, b bool) bool { return a && b },
			a + " OR " + b:              func(a, b bool) bool { return a || b },
			"-(" + a + " or " + b + ")": func(a, b bool) bool { return !a && !b },
			"not " + a + " or " + b:     func(a, b bool) bool { return !a || b },
		} {
			want := slices.DeleteFunc(slices.Clone(all), func(seq protocol.Seq) bool {
				return !holds(slices.Contains(inA, seq), slices.Contains(inB, seq))
			})
			if got := selected(t, live, expression); !slices.Equal(got, want) {
				t.Fatalf("%s picks %v, want %v", expression, got, want)
			}
		}
	})
}

func TestSelectStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f, _ := filter.Parse("is:reply")
	if _, err := f.Select(ctx, played(t), 1, 15); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestFramesAreDescribedInALine(t *testing.T) {
	live := played(t)
	for seq, want := range map[protocol.Seq]string{
		4: `tools/call Search #2 {"query":"red pens"}`, 5: "tools/call Search #2 result café found",
		9: "log error db: disk full", 11: "stray connected to db", 12: "notifications/tools/list_changed",
	} {
		frame, _ := live.Log.Frame(seq)
		line := filter.Describe(live.State().Entry(seq), filter.Gist(frame))
		if line.Took = 0; line.String() != want {
			t.Errorf("frame %d is %q, want %q", seq, line, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for expression := range picks {
		f.Add(expression)
	}
	live := played(f)
	f.Fuzz(func(t *testing.T, expression string) {
		_, err := filter.Parse(expression)
		if err == nil {
			selected(t, live, expression)
		} else if e, ok := errors.AsType[*filter.Error](err); !ok || e.Fix == "" || e.Column < 1 || e.Column > utf8.RuneCountInString(expression)+1 {
			t.Fatalf("%q: error %#v", expression, err)
		}
	})
}
