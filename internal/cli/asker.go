package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/protocol/words"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/answers/draft"
	"mcploupe/views/questions"
)

// answerFlags say how a server's questions are answered without asking.
type answerFlags struct {
	file, values   string
	nonInteractive bool
}

func (a *app) addAnswersFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.answers.file, "answers", "", "answer the server's questions by the rules in this `FILE`")
	_ = cmd.MarkFlagFilename("answers", "json", "jsonc", "toml")
}

func (a *app) addUnattendedFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.answers.values, "input-json", "", "fill in the server's forms from this `JSON` object, @FILE or -")
	cmd.Flags().BoolVar(&a.flags.answers.nonInteractive, "non-interactive", false, "never ask: decline forms and refuse sampling")
}

// answerRules reads the file of --answers, if there is one.
func (a *app) answerRules() (*answers.Rules, error) {
	if a.flags.answers.file == "" {
		return nil, nil
	}
	rules, err := config.ReadAnswers(a.flags.answers.file)
	return answers.NewRules(rules), err
}

// questionOptions are for the inspector's dialogs.
func (a *app) questionOptions() (questions.Options, error) {
	settings, err := a.settings()
	if err != nil {
		return questions.Options{}, err
	}
	options := questions.Options{Browser: settings.BrowserCommand}
	if model := settings.Drafting; model.Model != "" {
		options.Model = &draft.Model{BaseURL: model.BaseURL, Name: model.Model, KeyVariable: model.KeyVariable, Secrets: a.secrets}
		// A server inherits the variable, and could echo it before the first draft.
		a.secrets.Learn(model.KeyVariable, strings.TrimSpace(os.Getenv(model.KeyVariable)))
	}
	options.Rules, err = a.answerRules()
	return options, err
}

// asker is the commands' client.Asker. It answers by --answers, else by --input-json, else from stdin.
type asker struct {
	*app
	rules *answers.Rules
	// values are those of --input-json, and fields the names that forms have had.
	values protocol.JSON
	fields []string
	// mu lets one question at a time use stdin and stderr.
	mu    sync.Mutex
	input func() lineSource
	// hurried holds the calls that have had their one retry without waiting.
	hurried []*session.Call
}

func (a *app) newAsker() (*asker, error) {
	k := &asker{app: a, input: sync.OnceValue(func() lineSource { return openInput(a.console) })}
	var err error
	if k.rules, err = a.answerRules(); err != nil || a.flags.answers.values == "" {
		return k, err
	}
	if k.values, err = a.readJSON("--input-json", a.flags.answers.values); err == nil && !k.values.IsObject() {
		err = errors.New(`--input-json must be an object of values by field name, as in {"name": "value"}`)
	}
	return k, err
}

// finish waits until the terminal has been given back, and warns of values that no form took.
func (k *asker) finish() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.values.Members() {
		if !slices.Contains(k.fields, name) {
			k.warn("--input-json: no form had a field %q", name)
		}
	}
}

// Person implements client.Asker.
func (k *asker) Person() bool { return !k.flags.answers.nonInteractive && k.input().person() }

// Ask implements client.Asker.
func (k *asker) Ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	answer, by, err := k.supplied(q)
	if by == "" {
		answer, err = k.converse(ctx, q)
	}
	answers.Learn(k.secrets, q, answer)
	if errors.Is(err, errNoInput) {
		k.note("nobody is there to answer, so it is %s. Pipe the answers in, or use --input-json, --answers or --non-interactive",
			q.VerdictOf(answers.Cancel.Answer(q)))
		return answers.Cancel.Answer(q), nil
	}
	if by != "" && err == nil && (!k.flags.quiet || q.Kind == session.URLQuestion) {
		k.note("%s: %s by %s", k.summary(q), q.VerdictOf(answer), by)
		if q.Kind == session.URLQuestion {
			k.showPage(answers.PageOf(q))
		}
	}
	return answer, err
}

// supplied returns the answer that the flags give, and which of them did.
func (k *asker) supplied(q *session.Question) (answer protocol.JSON, by string, err error) {
	fields, named := answers.Fields(q), false
	for _, field := range fields {
		if k.values.Get(field.Name) != nil {
			k.fields, named = append(k.fields, field.Name), true
		}
	}
	rule := k.rules.Take(q)
	if rule == nil && k.values != nil && q.Kind == session.FormQuestion && (named || string(k.values) == "{}" || !k.Person()) {
		rule = &answers.Rule{Place: "--input-json", Action: answers.Accept}
	}
	switch {
	case rule != nil:
		answer, err = rule.Answer(q, k.values)
		return answer, rule.Place, err
	case k.flags.answers.nonInteractive:
		return answers.Decline.Answer(q), "--non-interactive", nil
	}
	return nil, "", nil
}

// heading says who asks for what, and why.
func (k *asker) heading(q *session.Question) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", cmp.Or(q.Server, "the server"), answers.Headline(q), answers.Cause(q)))
}

func (k *asker) summary(q *session.Question) string {
	const longest = 200
	return fmt.Sprintf("%s (%s)", k.heading(q), words.Clip(k.secrets.MaskText(answers.Message(q)), longest))
}

// Refused implements client.Asker.
func (k *asker) Refused(q *session.Question) {
	const longest = 2000
	k.warn("refused the server's %s, because %s", q.Method, answers.Objection(q))
	if raw := k.secrets.Mask(q.Params.Compact()); len(raw) > 0 {
		k.note("  %s", raw[:min(len(raw), longest)])
	}
}

// MoreRounds implements client.Asker: a command stops at --max-rounds.
func (k *asker) MoreRounds(context.Context, *session.Call, int) bool { return false }

// Retry implements client.Asker. A person says when. A script's call is retried
// once at once, as a server need not report the end, and after that only when it does.
func (k *asker) Retry(ctx context.Context, pages []*session.Question, completed <-chan struct{}) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if call := pages[0].Call; !k.Person() && !slices.Contains(k.hurried, call) {
		k.hurried = append(k.hurried, call)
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
		defer k.input().open()()
		choice, err := k.choose(waiting, "When you are done on the page", "retry", "cancel")
		if waiting.Err() == nil {
			return err == nil && choice == "retry"
		}
	} else {
		k.note("waiting for the server to report that the page is done with")
		<-waiting.Done()
	}
	return ctx.Err() == nil
}
