package branches

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// form is what is worked out once for each schema.
type form struct {
	// validator is nil if the schema cannot be compiled.
	validator *schema.Validator
	// madeUp has a valid value for each field that is not secret, where one could be made.
	madeUp protocol.JSON
}

func (s *Search) formOf(q *session.Question) *form {
	secret := answers.SecretFields(q)
	key := strings.Join(secret, "\x00") + string(answers.Schema(q))
	if known, ok := s.forms.Load(key); ok {
		return known.(*form)
	}
	f, fields := &form{}, answers.Fields(q)
	f.validator, _ = schema.Compile(answers.Schema(q), schema.AssertFormats) // The linter reports a broken schema.
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	f.madeUp = protocol.Object().Merge(schema.Example(answers.Schema(q).With("type", protocol.String("object")).With("required", protocol.Strings(names...))))
	for _, field := range fields {
		// A flow mostly goes on after a yes.
		if field.Kind == schema.Boolean {
			f.madeUp = f.madeUp.With(field.Name, protocol.Bool(true))
		}
	}
	f.madeUp = f.madeUp.Without(secret...)
	f.madeUp = f.madeUp.Without(f.unfit(f.madeUp)...)
	s.forms.Store(key, f)
	return f
}

// unfit names the fields of content that are wrong or missing.
func (f *form) unfit(content protocol.JSON) (names []string) {
	if f.validator == nil {
		return nil
	}
	for _, problem := range f.validator.Validate(content) {
		if segments := schema.Segments(problem.Path); len(segments) > 0 && !problem.Unchecked {
			names = append(names, segments[0])
		}
	}
	return slices.Compact(names)
}

// fill returns a form's default answer: made-up values under those of an earlier answer, under the user's own.
// If there is none that accepts, it declines, and obstacle says why.
func (s *Search) fill(q *session.Question, earlier protocol.JSON) (answer protocol.JSON, obstacle string, err error) {
	f := s.formOf(q)
	content := f.madeUp
	if again := content.Merge(earlier.Get("content")); earlier != nil {
		content = content.Merge(again.Without(f.unfit(again)...))
	}
	for name, value := range s.options.Values.Members() {
		if answers.Schema(q).Get("properties", name) != nil {
			content = content.With(name, value)
		}
	}
	rule := s.options.Rules.Take(q)
	if rule != nil && rule.Action == answers.Accept {
		content = content.Merge(rule.Content)
	}
	secret := answers.SecretFields(q)
	for _, name := range secret {
		if value := content.Get(name); value.IsString() {
			s.options.Secrets.Add(name, value.Text())
		}
	}
	unfit := f.unfit(content)
	for _, name := range unfit {
		if content.Get(name) != nil {
			return nil, "", fmt.Errorf("the answer that was supplied does not fit the form %q: %w", s.oneLine(answers.Message(q)), answers.CheckForm(q, content))
		}
	}
	for _, name := range secret {
		if content.Get(name) == nil && slices.Contains(answers.Schema(q).Get("required").Texts(), name) {
			return answers.Decline.Answer(q), s.oneLine(name) + " asks for a secret, which is never made up: supply it with --answers", nil
		}
	}
	if len(unfit) > 0 {
		return answers.Decline.Answer(q), "no valid value could be made for " + s.oneLine(unfit[0]) + ": supply one with --answers", nil
	}
	return answers.Filled(content), "", nil
}

// openFields returns the fields that are not secret.
func openFields(q *session.Question) []*schema.Field {
	secret := answers.SecretFields(q)
	return slices.DeleteFunc(answers.Fields(q), func(field *schema.Field) bool { return slices.Contains(secret, field.Name) })
}

func (s *Search) setting(name string, value protocol.JSON) string {
	const longest = 40
	shown := cmp.Or(value.Compact().Display(), `""`)
	if value.IsArray() {
		shown = "[" + strings.Join(value.Texts(), ",") + "]"
	}
	return text.Clip(s.oneLine(name), longest) + "=" + text.Clip(s.oneLine(shown), longest)
}

// describe lists what an answer chose among options.
func (s *Search) describe(q *session.Question, answer protocol.JSON) string {
	var settings []string
	for _, field := range openFields(q) {
		if value := answer.Get("content", field.Name); value != nil && len(field.Options) > 1 {
			settings = append(settings, s.setting(field.Name, value))
		}
	}
	return strings.Join(settings, " ")
}

// optionValue returns the value that chooses one option of a field.
func optionValue(field *schema.Field, index int) protocol.JSON {
	if field == nil || index >= len(field.Options) {
		return nil
	}
	if field.Kind != schema.Checklist {
		return field.Options[index].Value
	}
	least, _ := field.Keyword("minItems").Int()
	var items []protocol.JSON
	for i := range min(max(int(least), 1), len(field.Options)) {
		items = append(items, field.Options[(index+i)%len(field.Options)].Value)
	}
	return protocol.Array(items...)
}

// validChoices returns each other option, one field at a time, and the form without its optional fields.
func (s *Search) validChoices(q *session.Question, usual protocol.JSON) (choices []Choice) {
	content := usual.Get("content")
	for _, field := range openFields(q) {
		for index := range field.Options {
			value := optionValue(field, index)
			if string(value.Compact()) == string(content.Get(field.Name).Compact()) {
				continue
			}
			// An option may be an id that is new in each run, so it is chosen by its place.
			choices = append(choices, changing(Accept, s.setting(field.Name, value), func(q *session.Question, content protocol.JSON) protocol.JSON {
				return content.With(field.Name, optionValue(schema.Root(answers.Schema(q)).Property(field.Name), index))
			}))
		}
	}
	var optional []string
	for _, field := range answers.Fields(q) {
		if !field.Required && content.Get(field.Name) != nil {
			optional = append(optional, field.Name)
		}
	}
	if len(optional) > 0 {
		choices = append(choices, changing(Accept, "no optional fields", func(_ *session.Question, content protocol.JSON) protocol.JSON {
			return content.Without(optional...)
		}))
	}
	return choices
}

func changing(action Action, label string, change func(q *session.Question, content protocol.JSON) protocol.JSON) Choice {
	return Choice{Action: action, Label: label, answer: func(q *session.Question, usual protocol.JSON) protocol.JSON {
		return answers.Filled(change(q, protocol.Object().Merge(usual.Get("content"))))
	}}
}

// invalidChoices breaks the schema in each of a few ways, at the first field that can be broken so. Required fields come first.
func (s *Search) invalidChoices(q *session.Question, usual protocol.JSON) (choices []Choice) {
	f, content := s.formOf(q), usual.Get("content")
	if content == nil {
		return nil
	}
	open := openFields(q)
	required := slices.DeleteFunc(slices.Clone(open), func(field *schema.Field) bool { return !field.Required })
	for _, breach := range []func(*schema.Field) protocol.JSON{wrongType, unoffered, outOfBounds} {
		for _, field := range slices.Concat(required, open) {
			if value := breach(field); value != nil && len(f.unfit(content.With(field.Name, value))) > 0 {
				choices = append(choices, changing(Invalid, "invalid "+s.setting(field.Name, value), func(_ *session.Question, content protocol.JSON) protocol.JSON {
					return content.With(field.Name, value)
				}))
				break
			}
		}
	}
	if len(required) > 0 && content.Get(required[0].Name) != nil {
		name := required[0].Name
		choices = append(choices, changing(Invalid, "invalid: no "+s.oneLine(name), func(_ *session.Question, content protocol.JSON) protocol.JSON {
			return content.Without(name)
		}))
	}
	return choices
}

// wrongType returns a value of another type, which no lenient reader takes for one of the right type.
func wrongType(field *schema.Field) protocol.JSON {
	if field.Kind == schema.Text || field.Kind == schema.Choice {
		return protocol.Int(12345)
	}
	return protocol.String("text")
}

func unoffered(field *schema.Field) protocol.JSON {
	return protocol.When(field.Kind == schema.Choice, protocol.String("unlisted"))
}

func outOfBounds(field *schema.Field) protocol.JSON {
	if least, ok := field.Keyword("minimum").Float(); ok {
		return protocol.JSON(strconv.FormatFloat(least-1, 'f', -1, 64))
	}
	if most, ok := field.Keyword("maximum").Float(); ok {
		return protocol.JSON(strconv.FormatFloat(most+1, 'f', -1, 64))
	}
	return protocol.When(field.Kind == schema.Text, protocol.String(""))
}
