package share

import (
	"context"
	"errors"
	"time"

	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/report"
	"mcploupe/session/scenario/export"
)

// form is a kind of file that a session is shared as.
type form int

const (
	asRecording form = iota
	asMarkdown
	asScenario
	formCount
)

var formLabels = [formCount]string{"a recording", "Markdown for an issue", "a test scenario"}

func formOf(path string) form {
	switch {
	case report.IsMarkdown(path):
		return asMarkdown
	case export.IsScenario(path):
		return asScenario
	}
	return asRecording
}

func (f form) extension() string { return [formCount]string{".jsonl", ".md", ".yaml"}[f] }

// noun is what the file is called.
func (f form) noun() string {
	if f == asScenario {
		return "scenario"
	}
	return "report"
}

func (f form) defaultPath() string {
	return "mcp-" + f.noun() + time.Now().Format("-20060102-150405") + f.extension()
}

// draft is a file as it is previewed. What is saved is this, however the session has gone on.
type draft struct {
	save func(ctx context.Context, path string) error
	// summary says what goes into it, and warnings where a scenario may not do as the session did.
	summary  string
	warnings []string
	tally    redact.Tally
	// suspects is the tally's list, sorted once.
	suspects []*redact.Suspect
	text     []byte
	// cut means that text is only the start.
	cut bool
	err error
}

func (d *draft) Write(data []byte) (int, error) {
	room := previewSize - len(d.text)
	d.text, d.cut = append(d.text, data[:min(room, len(data))]...), d.cut || len(data) > room
	return len(data), nil
}

func (d *draft) fillReport(ctx context.Context, s *session.Session, options report.Options, as form) error {
	prepared, err := report.New(ctx, s, options)
	if err != nil {
		return err
	}
	write := prepared.WriteRecording
	if as == asMarkdown {
		write = prepared.WriteMarkdown
	}
	tally, err := write(ctx, d)
	d.summary, d.tally = tally.String(), tally.Tally
	d.save = func(ctx context.Context, path string) error {
		_, err := prepared.Save(ctx, path, false)
		return err
	}
	return err
}

func (d *draft) fillScenario(ctx context.Context, s *session.Session, options report.Options, part Part) error {
	if part.NoScenario != "" {
		return errors.New(part.NoScenario)
	}
	file, err := export.New(ctx, s, export.Options{Chosen: options.Chosen, Trials: part.Trials, Redact: options.Redact})
	if err != nil {
		return err
	}
	d.summary, d.warnings, d.tally = file.String(), file.Warnings, file.Tally
	d.save = func(_ context.Context, path string) error { return file.Save(path, false) }
	_, err = d.Write(file.YAML)
	return err
}
