// Package report turns a session, or some calls of it, into a redacted bug
// report: a recording, or Markdown for an issue.
package report

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/recordings/redact"
	"mcploupe/session"
)

// Options say what goes into a report.
type Options struct {
	// Chosen are the frames whose calls are wanted. Without any it is the whole session.
	Chosen []protocol.Seq
	Redact redact.Options
	// Version is mcploupe's own.
	Version string
}

// Report is a session whose secrets have been found.
type Report struct {
	log     *recordings.Log
	last    protocol.Seq
	version string
	started time.Time
	// writing guards the redactor.
	writing  sync.Mutex
	redactor *redact.Redactor
	// excerpt is nil for the whole session.
	excerpt *excerpt
	// probeLog holds the lines after the first of each complaint about the era probe, which a whole report leaves out.
	probeLog map[protocol.Seq]*session.Trace
	// source is the session that an excerpt is taken from.
	source *session.Session
}

// New reads all that a session has by now. One from a file must have been folded.
func New(ctx context.Context, s *session.Session, options Options) (*Report, error) {
	redactor, err := redact.New(options.Redact)
	if err != nil {
		return nil, err
	}
	r := &Report{log: s.Log, last: s.Log.Len(), version: options.Version, redactor: redactor, source: s}
	s.Read(func(state *session.State) {
		if len(options.Chosen) > 0 {
			r.last, r.excerpt = state.Last(), newExcerpt(state, s.Log, options.Chosen)
		} else {
			r.probeLog = probeLogOf(state)
		}
	})
	if r.last == 0 {
		return nil, errors.New("there is nothing to share: the session has no frames")
	}
	// A frame that is left out may still name a secret that a kept one repeats.
	return r, s.Log.Scan(ctx, 1, r.last, func(frame protocol.Frame) bool {
		if r.started.IsZero() {
			r.started = frame.Time
		}
		redactor.Learn(frame)
		r.excerpt.noteExchange(frame)
		return true
	})
}

func probeLogOf(state *session.State) map[protocol.Seq]*session.Trace {
	lines := map[protocol.Seq]*session.Trace{}
	for seq := protocol.Seq(1); seq <= state.Last(); seq++ {
		if state.Entry(seq).IsProbeLog() && state.TraceAt(seq).First != seq {
			lines[seq] = new(*state.TraceAt(seq))
		}
	}
	return lines
}

// probeLogNotice stands in for the last line of a complaint. It is no Gap, since no rule needs those lines.
func probeLogNotice(last protocol.Frame, trace *session.Trace) protocol.Frame {
	notice := protocol.EventFrame(protocol.Client, protocol.Notice{Text: "left out " + text.Count(int(trace.Lines)-1, "more line") + " of " + session.ProbeLogSummary})
	notice.Time, notice.Conn, notice.Valid = last.Time, last.Conn, true
	return notice
}

// Tally says what went into a report.
type Tally struct {
	Frames, Omitted int
	redact.Tally
}

func (t Tally) String() string {
	const mostNames = 6
	frames := text.Count(t.Frames, "frame")
	if t.Omitted > 0 {
		frames += fmt.Sprintf(" (%d left out)", t.Omitted)
	}
	places := 0
	for _, n := range t.Masked {
		places += n
	}
	if places == 0 {
		return frames + "; found nothing more to mask"
	}
	var names []string
	for name := range t.Masked {
		// Further values under one name are numbered.
		base, _, _ := strings.Cut(name, ".")
		names = append(names, base)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) > mostNames {
		names = append(names[:mostNames], "...")
	}
	return fmt.Sprintf("%s; masked %s in %s: %s", frames, text.Count(len(t.Masked), "value"), text.Count(places, "place"), strings.Join(names, ", "))
}

// WriteRecording writes the report as a recording, a frame at a time.
func (r *Report) WriteRecording(ctx context.Context, to io.Writer) (Tally, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	var (
		tally    Tally
		out      = bufio.NewWriterSize(to, 256<<10)
		line     = recordings.HeaderLine(r.version, r.redactor.Secrets().MaskText(r.log.Status().Label), r.started)
		gapStart time.Time
		gapSize  int
		conn     uint32
	)
	appendGap := func() {
		if gapSize > 0 {
			gap := protocol.EventFrame(protocol.Client, protocol.Gap{Frames: gapSize, Reason: "not needed for the shared calls", Omitted: true})
			gap.Time, gap.Conn, gap.Valid = gapStart, conn, true
			line, tally.Omitted, gapSize = recordings.AppendLine(line, gap), tally.Omitted+gapSize, 0
		}
	}
	err := r.log.Scan(ctx, 1, r.last, func(frame protocol.Frame) bool {
		if !r.excerpt.keeps(frame) {
			if gapSize == 0 {
				gapStart = frame.Time
			}
			gapSize++
			return true
		}
		if trace := r.probeLog[frame.Seq]; trace != nil {
			tally.Omitted++
			if frame.Seq != trace.Last {
				return true
			}
			frame = probeLogNotice(frame, trace)
		} else {
			tally.Frames++
		}
		conn = frame.Conn
		appendGap()
		line = recordings.AppendLine(line, r.redactor.Mask(frame))
		_, err := out.Write(line)
		line = line[:0]
		return err == nil
	})
	appendGap()
	_, _ = out.Write(line) // Flush reports any failure.
	tally.Tally = r.redactor.TakeTally()
	return tally, cmp.Or(err, out.Flush())
}

// IsMarkdown reports whether a file of this name is for Markdown, not for a recording.
func IsMarkdown(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".md" || extension == ".markdown"
}

// Save writes the report to a file, in the form that its name calls for. The
// file appears whole or not at all. One that exists is fs.ErrExist, unless it is to be replaced.
func (r *Report) Save(ctx context.Context, path string, replace bool) (Tally, error) {
	if err := CheckDestination(r.log, path, replace); err != nil {
		return Tally{}, err
	}
	write := r.WriteRecording
	if IsMarkdown(path) {
		write = r.WriteMarkdown
	}
	var tally Tally
	err := atomicfile.Write(path, atomicfile.Options{Private: true, NoReplace: !replace}, func(file io.Writer) (err error) {
		tally, err = write(ctx, file)
		return err
	})
	return tally, err
}

// CheckDestination says why a log's report may not be saved at a path, if so.
func CheckDestination(log *recordings.Log, path string, replace bool) error {
	existing, err := os.Stat(path)
	if err != nil {
		return nil
	}
	switch source, err := os.Stat(log.Status().Path); {
	case err == nil && os.SameFile(source, existing):
		return fmt.Errorf("%s is the recording itself, which is never changed: choose another name", path)
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is not an ordinary file: give the name of one, such as report.jsonl", path)
	case !replace:
		return fmt.Errorf("%s: %w", path, os.ErrExist)
	}
	return nil
}
