package asker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/views"
)

// refusal is the error by which a line says no to the whole question.
type refusal answers.Action

func (t refusal) Error() string { return string(t) }

// askByLines shows a question on stderr and reads its answer from stdin.
func (k *Asker) askByLines(ctx context.Context, q *session.Question) (answer protocol.JSON, err error) {
	defer k.input().Open()()
	k.console.Note("%s", k.heading(q))
	switch q.Kind {
	case session.FormQuestion:
		answer, err = k.askForm(ctx, q)
	case session.URLQuestion:
		answer, err = k.askPage(ctx, q)
	default:
		answer, err = k.askReply(ctx, q)
	}
	if action, down := errors.AsType[refusal](err); down {
		return answers.Action(action).Answer(q), nil
	}
	if ctx.Err() != nil && k.Person() {
		k.console.Note("the question is over: %v", context.Cause(ctx))
	}
	return answer, err
}

// line reads a line, unless it is one of the two that turn any question down.
func (k *Asker) line(ctx context.Context, prompt string, secret bool) (string, error) {
	text, err := k.input().Line(ctx, text.Safe(prompt), secret)
	if errors.Is(err, io.EOF) {
		return "", refusal(answers.Cancel)
	}
	if word := strings.ToLower(strings.TrimSpace(text)); word == ":decline" || word == ":cancel" {
		return "", refusal(word[1:])
	}
	return text, err
}

// until reads lines until parse takes one. Only a person gets another try.
func (k *Asker) until(ctx context.Context, prompt string, secret bool, parse func(line string) error) error {
	for {
		text, err := k.line(ctx, prompt, secret)
		if err != nil {
			return err
		}
		if err = parse(text); err == nil {
			return nil
		}
		if !k.Person() {
			return fmt.Errorf("the answer on stdin does not fit the question: %w", err)
		}
		k.console.Note("  %v", err)
	}
}

// choose reads one of some words, or its start. An empty line is the first.
func (k *Asker) choose(ctx context.Context, prompt string, words ...string) (choice string, err error) {
	list := strings.Join(words, ", ")
	err = k.until(ctx, fmt.Sprintf("%s (%s) [%s]: ", prompt, list, words[0]), false, func(line string) error {
		typed := strings.ToLower(strings.TrimSpace(line))
		typed = cmp.Or(map[string]string{"y": "accept", "yes": "accept", "n": "decline", "no": "decline"}[typed], typed)
		index := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, typed) })
		if index < 0 {
			return errors.New("it must be one of " + list)
		}
		choice = words[index]
		return nil
	})
	if choice == string(answers.Decline) || choice == string(answers.Cancel) {
		return choice, refusal(choice)
	}
	return choice, err
}

func (k *Asker) indented(label, text string) {
	k.console.Explain("  " + label + strings.ReplaceAll(text, "\n", "\n  "+views.Spaces(len(label))))
}

func (k *Asker) askForm(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	fields, secret := answers.Fields(q), answers.SecretFields(q)
	k.indented("", answers.Message(q))
	if len(secret) > 0 {
		k.console.Warn("%s", answers.SecretWarning(secret))
	}
	if k.Person() && len(fields) > 0 {
		k.console.Note("  (type :decline or :cancel at any field to say no)")
	}
	content := answers.Fill(q, nil)
	for {
		for i, field := range fields {
			err := k.askField(ctx, q, field, slices.Contains(secret, field.Name), &content)
			if errors.Is(err, console.ErrNoInput) && i > 0 {
				break // The rest keep their defaults.
			}
			if err != nil {
				return nil, err
			}
		}
		answer := answers.Filled(answers.Fill(q, content))
		if err := answers.CheckForm(q, answer.Get("content")); err != nil && !k.Person() {
			return answer, fmt.Errorf("the answer on stdin does not fit the question: %w", err)
		}
		if !k.Person() && len(fields) > 0 {
			return answer, nil
		}
		k.console.Note("  %s", answers.Conceal(q, answer).Get("content"))
		if choice, err := k.choose(ctx, "Send this?", "accept", "edit", "decline", "cancel"); choice != "edit" {
			return answer, err
		}
	}
}

// askField sets one member of content. An empty line leaves it as it is.
func (k *Asker) askField(ctx context.Context, q *session.Question, field *schema.Field, secret bool, content *protocol.JSON) error {
	if field.Description != "" && k.Person() {
		k.indented("", field.Description)
	}
	facts := append([]string{field.TypeName()}, field.Constraints()...)
	if len(field.Options) > 0 {
		labels := make([]string, len(field.Options))
		for i, option := range field.Options {
			labels[i] = option.Label
		}
		facts[0] = strings.Join(labels, " | ")
	}
	if field.Kind == schema.Checklist {
		facts = append(facts, "commas between")
	}
	if field.Required {
		facts = append(facts, "required")
	}
	prompt := fmt.Sprintf("%s (%s)", field.Label(), strings.Join(facts, ", "))
	if kept := content.Get(field.Name); kept != nil && !secret {
		prompt += " [" + kept.Compact().Display() + "]"
	}
	return k.until(ctx, prompt+": ", secret, func(line string) error {
		next := *content
		if line != "" {
			value, err := fieldValue(field, line)
			if err != nil {
				return fmt.Errorf("%s %w", field.Name, err)
			}
			next = next.With(field.Name, value)
		}
		for _, problem := range answers.Problems(answers.Schema(q), next, schema.AssertFormats) {
			if path := schema.Segments(problem.Path); len(path) > 0 && path[0] == field.Name {
				return errors.New(problem.String())
			}
		}
		*content = next
		return nil
	})
}

// fieldValue reads a line as a field's value. An option may be given by its label, and several with commas between.
func fieldValue(field *schema.Field, line string) (protocol.JSON, error) {
	option := func(text string) protocol.JSON {
		text = strings.TrimSpace(text)
		for _, fits := range []func(schema.Option) bool{
			func(o schema.Option) bool { return o.Value.Display() == text },
			func(o schema.Option) bool {
				return strings.EqualFold(o.Label, text) || strings.EqualFold(o.Value.Display(), text)
			},
		} {
			if index := slices.IndexFunc(field.Options, fits); index >= 0 {
				return field.Options[index].Value
			}
		}
		return nil
	}
	if field.Kind == schema.Checklist && !strings.HasPrefix(strings.TrimSpace(line), "[") {
		var items []protocol.JSON
		for text := range strings.SplitSeq(line, ",") {
			items = append(items, option(text))
			if items[len(items)-1] == nil {
				return nil, fmt.Errorf("has no option %q", strings.TrimSpace(text))
			}
		}
		return protocol.Array(items...), nil
	}
	if value := option(line); value != nil {
		return value, nil
	}
	if yes, known := map[string]bool{"y": true, "yes": true, "n": false, "no": false}[strings.ToLower(strings.TrimSpace(line))]; known && field.Kind == schema.Boolean {
		return protocol.Bool(yes), nil
	}
	return field.Parse(line)
}

func (k *Asker) showPage(page answers.Page) {
	k.console.Note("  url:  %s", page.URL)
	if page.Host != "" {
		k.console.Note("  host: %s", page.Host)
	}
	for _, warning := range page.Warnings {
		k.console.Warn("%s", warning)
	}
}

func (k *Asker) askPage(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	page := answers.PageOf(q)
	k.indented("", answers.Message(q))
	k.showPage(page)
	if k.Person() && page.Web {
		choice, err := k.choose(ctx, "Open it, or accept and open it yourself?", "open", "accept", "decline", "cancel")
		if choice != "open" {
			return answers.Accept.Answer(q), err
		}
		if err = k.options.Browse(page.URL); err == nil {
			return answers.Accept.Answer(q), nil
		}
		k.console.Warn("%v", err)
	}
	_, err := k.choose(ctx, "Accept, and open it yourself?", "decline", "accept", "cancel")
	return answers.Accept.Answer(q), err
}

func (k *Asker) askReply(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	k.showConversation(q)
	var reply answers.Reply
	err := k.until(ctx, "Your reply (empty refuses): ", false, func(line string) error {
		reply = answers.Reply{Text: line}
		if call, calls := strings.CutPrefix(line, ":call "); calls {
			name, text, _ := strings.Cut(strings.TrimSpace(call), " ")
			input, err := protocol.Check([]byte(cmp.Or(text, "{}")))
			if err != nil || !input.IsObject() {
				return fmt.Errorf("the input of %s must be a JSON object", name)
			}
			reply = answers.Reply{Calls: []answers.ToolCall{{Name: name, Input: input.Compact()}}}
		} else if refuses(line) {
			return nil
		}
		return reply.Check(q)
	})
	return protocol.When(reply.Calls != nil || !refuses(reply.Text), reply.Answer(q)), err
}

func refuses(line string) bool {
	word := strings.TrimSpace(line)
	return word == "" || strings.EqualFold(word, string(answers.Decline))
}

func (k *Asker) showConversation(q *session.Question) {
	if prompt := q.Params.Get("systemPrompt"); prompt.Exists() {
		k.indented("system: ", prompt.Display())
	}
	for _, message := range q.Params.Get("messages").Items() {
		for block := range protocol.Blocks(message.Get("content")) {
			content := answers.TextOf(block.Raw)
			switch block.Type {
			case protocol.TextBlock, "":
			case protocol.ToolUseBlock:
				content = fmt.Sprintf("(calls %s) %s", block.Name.Display(), block.Input.Compact())
			case protocol.ToolResultBlock:
				content = fmt.Sprintf("(result of %s) %s", block.ToolUseID.Display(), cmp.Or(content, string(block.StructuredContent.Compact())))
			default:
				content = fmt.Sprintf("(%s, %s)", block.Type, block.MIMEType.Display())
			}
			k.indented(text.Preview(message.Get("role").Display(), 10)+": ", content)
		}
	}
	var parameters []string
	for _, parameter := range answers.Parameters(q) {
		parameters = append(parameters, parameter.Name+" "+parameter.Value)
	}
	k.indented("", strings.Join(parameters, ", "))
	tools := answers.Tools(q)
	for _, tool := range tools {
		k.indented("tool: ", fmt.Sprintf("%s: %s\n%s", tool.Name, tool.Description, tool.Schema.Compact()))
	}
	if len(tools) > 0 {
		k.console.Note(`  tool choice %s; to call one, reply :call NAME {"field": "value"}`, answers.ChoiceOf(q))
	}
}
