// Package form is the widget in which a JSON value is filled in by its schema:
// the arguments of a tool, prompt or template, or the answer to an elicitation.
package form

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/input"
)

// Validation runs on the UI loop only while it is this cheap.
const (
	quickBytes = 16 << 10
	quickTime  = 50 * time.Millisecond
)

// Options say what a form starts with and what it does.
type Options struct {
	// Initial is loaded exactly. Without it the form starts from the schema's defaults.
	Initial protocol.JSON
	// Submit gets the arguments. Without it the form offers no enter action, which leaves that key to its owner.
	Submit func(arguments protocol.JSON) tea.Cmd
	// SubmitLabel is the verb for Submit, as in "call".
	SubmitLabel string
	// Complete suggests values for a top-level field, given the other arguments. It
	// runs off the UI loop after a pause in typing; its context ends when the text moves on.
	Complete func(ctx context.Context, field, text string, others protocol.JSON) ([]string, error)
	// Secret picks the fields that are drawn masked.
	Secret func(field *schema.Field) bool
	// Preview wraps the arguments in what will be sent, such as the whole request.
	Preview func(arguments protocol.JSON) protocol.JSON
	// AssertFormats makes "format" a rule. Titles labels fields by title, not name. Elicitation wants both.
	AssertFormats, Titles bool
}

// mode is what the form shows.
type mode int

const (
	fields mode = iota
	raw
)

// Form is a views.Widget. It starts without focus.
type Form struct {
	theme      *views.Theme
	options    Options
	schemaSize int
	compile    func() (*schema.Validator, error)
	root       *node
	focused    bool
	mode       mode

	layout
	cursor, top int
	// onName is true while an entry's name is being edited, not its value.
	onName bool
	// option is the highlighted one in the current row.
	option int
	// area edits the current row or the raw JSON; line edits a name or a secret.
	area input.Area
	line input.Line
	// preview shows what would be sent, over either mode.
	preview *input.Area
	popup   *popup
	drawn   drawn

	completion completion
	history    input.History[snapshot]
	// booleanWord is the word so far on a boolean, and ignoredInput says why some typed text had no effect.
	booleanWord, ignoredInput string

	// version counts changes. The others hold the version that was last drawn, validated and refused by a submit.
	version, drawnVersion, validated, refused int
	validation                                validation
	validating, slow                          bool
	// attempted is true once a submit was refused, from when untouched fields show their problems too.
	attempted bool
	// round counts submits, from 1, and submitted is the version that was last sent.
	round, submitted int
	// hidden holds the secrets that the raw JSON shows only as maskedValue.
	hidden map[string]protocol.JSON
}

// New makes a form. Any schema will do: what cannot be understood is edited as JSON.
func New(theme *views.Theme, definition protocol.JSON, options Options) *Form {
	if !definition.Exists() {
		definition = protocol.Object()
	}
	field := schema.Root(definition)
	if field.Kind == schema.Any || field.Kind == schema.Never {
		field = schema.Root(protocol.JSON(`{"type":"object"}`))
	}
	f := &Form{theme: theme, options: options, schemaSize: len(definition), root: &node{field: field}, round: 1, hidden: map[string]protocol.JSON{}}
	f.compile = sync.OnceValues(func() (*schema.Validator, error) {
		if options.AssertFormats {
			return schema.Compile(definition, schema.AssertFormats)
		}
		return schema.Compile(definition)
	})
	f.load(options.Initial, 0)
	return f
}

// SetFocused says whether the form has the keyboard.
func (f *Form) SetFocused(focused bool) {
	f.focused = focused
	if !focused {
		f.closePopup()
	}
}

// Begin readies a form that has just been sent for new values, from its first field on. Unsent work stays as it was left.
func (f *Form) Begin() {
	if f.mode == fields && f.submitted == f.version {
		f.moveTo(f.firstStop(0))
	}
}

// Amend drops the selection, so that typing adds to the current field.
func (f *Form) Amend() {
	if box := f.box(); box.Selected() {
		box.SetCursor(len(box.Value()))
	}
}

// SetValue replaces the content exactly, or with the schema's defaults if value is nil.
// Text that is not JSON is opened in the raw box. It is a step of undo.
func (f *Form) SetValue(value protocol.JSON) {
	f.remember(f.root)
	f.load(value, 0)
}

// load replaces the content with a value that was typed in a round, or that was filled in if round is 0.
func (f *Form) load(value protocol.JSON, round int) {
	f.version++
	f.attempted, f.preview = false, nil
	checked, err := protocol.Check(value)
	if len(value) == 0 || err != nil {
		f.root.blank()
		f.root.seed()
	} else {
		f.root.load(f.unmask(checked.Compact()))
	}
	f.root.round = round
	f.root.unfold()
	f.arrange()
	wasRaw := f.mode == raw
	f.mode = fields
	f.moveTo(f.firstStop(0))
	if len(value) > 0 && err != nil {
		f.showRaw(string(value))
	} else if wasRaw {
		f.showRaw(f.maskedText(f.read().value))
	}
}

// Value returns the arguments as they stand, valid or not. Its error places a JSON syntax error or a member without a value.
func (f *Form) Value() (protocol.JSON, error) {
	r := f.read()
	return protocol.When(r.err == nil, r.value), r.err
}

// Problems returns how the arguments break the schema.
func (f *Form) Problems() []schema.Problem {
	f.validateNow(f.read())
	return f.validation.problems
}

// Empty reports whether there is nothing to fill in.
func (f *Form) Empty() bool { return len(f.rows) == 0 && f.mode == fields }

// Typing implements views.Widget. Every kind of row takes typed text, so no letter is ever a command.
func (f *Form) Typing() bool { return f.focused && !f.Empty() }

func (f *Form) read() contents {
	var r contents
	if f.mode == fields {
		r.value = r.read(f.root)
		if r.value == nil {
			r.value = protocol.Object()
		}
		return r
	}
	text := []byte(f.area.Value())
	if len(bytes.TrimSpace(text)) == 0 {
		return contents{value: protocol.Object()}
	}
	value, err := protocol.Check(text)
	if err != nil {
		return contents{err: fmt.Errorf("not valid JSON: %w", err)}
	}
	return contents{value: f.unmask(value.Compact())}
}

// changed follows every edit.
func (f *Form) changed() tea.Cmd {
	f.version++
	f.booleanWord = ""
	if f.mode == fields {
		f.arrange()
	}
	return f.validateSoon()
}

// validateSoon validates now if that is cheap, and otherwise off the loop, one run at a time.
func (f *Form) validateSoon() tea.Cmd {
	if f.validating || f.validated == f.version {
		return nil
	}
	r := f.read()
	if f.quick(r) {
		f.validateNow(r)
		return nil
	}
	version, compile := f.version, f.compile
	f.validating = true
	return views.Async(func() validation { return validate(r, compile) }, func(v validation) tea.Cmd {
		f.validating = false
		if version > f.validated {
			f.validation, f.validated = v, version
		}
		return f.validateSoon()
	})
}

func (f *Form) quick(r contents) bool { return !f.slow && f.schemaSize+len(r.value) < quickBytes }

func (f *Form) validateNow(r contents) {
	if f.validated == f.version {
		return
	}
	start := time.Now()
	f.validation, f.validated = validate(r, f.compile), f.version
	f.slow = f.validation.skipped != "" && time.Since(start) > quickTime
}

// Submit does what enter does: it sends valid arguments, and otherwise goes to what is wrong.
func (f *Form) Submit() tea.Cmd { return f.submit(false) }

// submit sends the arguments. Those that break the schema are sent only with anyway, after the same ones were refused once.
func (f *Form) submit(anyway bool) tea.Cmd {
	f.closePopup()
	if reason := f.ignoredInput; reason != "" {
		f.ignoredInput, f.preview = "", nil
		return views.Warn("Not sent, since " + reason)
	}
	r := f.read()
	f.validateNow(r)
	if r.err == nil && (len(f.validation.problems) == 0 || anyway && f.refused == f.version) {
		f.attempted, f.preview = false, nil
		f.round, f.submitted = f.round+1, f.version
		if f.mode == fields {
			f.moveTo(f.cursor)
		}
		return f.options.Submit(r.value)
	}
	f.attempted, f.refused, f.preview = true, f.version, nil
	if r.err != nil {
		f.goToError(r)
	} else if f.mode == fields {
		f.goToProblem()
	}
	return nil
}
