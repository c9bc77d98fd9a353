// Package asker puts a server's questions and sign-ins to whoever runs a command.
package asker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// Options say how questions are answered.
type Options struct {
	Secrets *secrets.Set
	// Rules are those of --answers, and Values those of --input-json. Either may be nil.
	Rules  *answers.Rules
	Values protocol.JSON
	// NonInteractive leaves stdin alone, and Quiet leaves out the answers that the flags gave.
	NonInteractive, Quiet bool
	// Browse opens a page.
	Browse func(url string) error
}

// Asker is the commands' client.Asker. It answers by --answers, else by --input-json, else from stdin.
type Asker struct {
	console *console.Console
	options Options
	// fields are the names in Values that forms have had.
	fields []string
	// mu lets one question at a time use stdin and stderr.
	mu    sync.Mutex
	input func() console.Input
	// retriedAtOnce holds the calls that have had their one retry without waiting.
	retriedAtOnce []*session.Call
}

// New returns an asker that leaves stdin alone until it needs it.
func New(c *console.Console, options Options) *Asker {
	return &Asker{console: c, options: options, input: sync.OnceValue(c.OpenInput)}
}

// Finish waits until the terminal has been given back, and warns of values that no form took.
func (k *Asker) Finish() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.options.Values.Members() {
		if !slices.Contains(k.fields, name) {
			k.console.Warn("--input-json: no form had a field %q", name)
		}
	}
}

// Person implements client.Asker.
func (k *Asker) Person() bool { return !k.options.NonInteractive && k.input().Person() }

// Ask implements client.Asker.
func (k *Asker) Ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	answer, by, err := k.supplied(q)
	if by == "" {
		answer, err = k.askByLines(ctx, q)
	}
	if errors.Is(err, console.ErrNoInput) {
		k.console.Note("nobody is there to answer, so it is %s. Pipe the answers in, or use --input-json, --answers or --non-interactive",
			q.ResolutionOf(answers.Cancel.Answer(q)))
		return answers.Cancel.Answer(q), nil
	}
	if by != "" && err == nil && (!k.options.Quiet || q.Kind == session.URLQuestion) {
		k.console.Note("%s: %s by %s", k.summary(q), q.ResolutionOf(answer), by)
		if q.Kind == session.URLQuestion {
			k.showPage(answers.PageOf(q))
		}
	}
	return answer, err
}

// supplied returns the answer that the flags give, and which of them did.
func (k *Asker) supplied(q *session.Question) (answer protocol.JSON, by string, err error) {
	fields, named := answers.Fields(q), false
	for _, field := range fields {
		if k.options.Values.Get(field.Name) != nil {
			k.fields, named = append(k.fields, field.Name), true
		}
	}
	rule := k.options.Rules.Take(q)
	if rule == nil && k.options.Values != nil && q.Kind == session.FormQuestion && (named || string(k.options.Values) == "{}" || !k.Person()) {
		rule = &answers.Rule{Place: "--input-json", Action: answers.Accept}
	}
	switch {
	case rule != nil:
		answer, err = rule.Answer(q, k.options.Values)
		return answer, rule.Place, err
	case k.options.NonInteractive:
		return answers.Decline.Answer(q), "--non-interactive", nil
	}
	return nil, "", nil
}

// heading says who asks for what, and why.
func (k *Asker) heading(q *session.Question) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", cmp.Or(q.Server, "the server"), answers.Headline(q), answers.Cause(q)))
}

func (k *Asker) summary(q *session.Question) string {
	const longest = 200
	return fmt.Sprintf("%s (%s)", k.heading(q), text.Clip(k.options.Secrets.MaskText(answers.Message(q)), longest))
}

// Refused implements client.Asker.
func (k *Asker) Refused(q *session.Question) {
	const longest = 2000
	k.console.Warn("refused the server's %s, because %s", q.Method, answers.Objection(q))
	if raw := k.options.Secrets.Mask(q.Params.Compact()); len(raw) > 0 {
		k.console.Note("  %s", raw[:min(len(raw), longest)])
	}
}

// MoreRounds implements client.Asker: a command stops at --max-rounds.
func (k *Asker) MoreRounds(context.Context, *session.Call, int) bool { return false }

// Retry implements client.Asker. A person says when. A script's call is retried
// once at once, as a server need not report the end, and after that only when it does.
func (k *Asker) Retry(ctx context.Context, pages []*session.Question, completed <-chan struct{}) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if call := pages[0].Call; !k.Person() && !slices.Contains(k.retriedAtOnce, call) {
		k.retriedAtOnce = append(k.retriedAtOnce, call)
		return true
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-completed:
			stop()
		case <-waiting.Done():
		}
	}()
	if k.Person() {
		defer k.input().Open()()
		choice, err := k.choose(waiting, "When you are done on the page", "retry", "cancel")
		if waiting.Err() == nil {
			return err == nil && choice == "retry"
		}
	} else {
		k.console.Note("waiting for the server to report that the page is done with")
		<-waiting.Done()
	}
	return ctx.Err() == nil
}
