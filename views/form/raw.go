package form

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/input"
)

// maskedValue takes a secret's place in JSON that is shown.
const maskedValue = `"********"`

// mask puts maskedValue in place of each secret member, and keeps the secret for unmask.
func (f *Form) mask(value protocol.JSON) protocol.JSON {
	for _, n := range f.root.children {
		if f.options.Secret == nil || !f.options.Secret(n.field) {
			continue
		}
		if secret := value.Get(n.name); secret.Exists() && !secret.Is("") {
			f.hidden[n.name], value = secret, value.With(n.name, protocol.JSON(maskedValue))
		}
	}
	return value
}

func (f *Form) maskedText(value protocol.JSON) string { return string(f.mask(value).Indent()) }

// unmask gives back each secret whose maskedValue was left alone.
func (f *Form) unmask(value protocol.JSON) protocol.JSON {
	for name, secret := range f.hidden {
		if string(value.Get(name)) == maskedValue {
			value = value.With(name, secret)
		}
	}
	return value
}

func (f *Form) rawText() (string, error) {
	if f.mode == raw {
		return f.area.Value(), nil
	}
	r := f.read()
	return f.maskedText(r.value), r.err
}

func (f *Form) showRaw(text string) {
	f.closePopup()
	f.history.EndStep()
	f.mode, f.onName = raw, false
	f.area.SetValue(text)
	f.area.Placeholder = "{}"
}

func (f *Form) toggleRaw() tea.Cmd {
	r := f.read()
	if r.err != nil {
		return f.refuse()
	}
	if f.mode == fields {
		f.showRaw(f.maskedText(r.value))
		return f.changed()
	}
	if string(new(contents).read(f.root)) != string(r.value) {
		f.remember(f.root)
		f.mode = fields
		f.load(r.value, f.round)
	} else {
		f.mode = fields
		f.moveTo(f.cursor) // untouched, so drafts and folds stay as they were
	}
	return f.changed()
}

// refuse shows the unfinished text that is in the way.
func (f *Form) refuse() tea.Cmd {
	r := f.read()
	f.validateNow(r)
	f.goToError(r)
	return views.Warn("Mend this first: " + r.err.Error())
}

func (f *Form) showPreview() tea.Cmd {
	value, err := f.Value()
	if err != nil {
		return f.refuse()
	}
	value = f.mask(value)
	if f.options.Preview != nil {
		value = f.options.Preview(value)
	}
	f.closePopup()
	f.preview = &input.Area{}
	f.preview.SetValue(string(value.Indent()))
	f.preview.SetCursor(0)
	return nil
}
