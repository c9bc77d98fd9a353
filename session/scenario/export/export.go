// Package export writes a session, or some calls of it, as a scenario that mcploupe test runs.
// All that it reads from the session is first redacted, as for a report.
package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/replay"
)

// Options say what goes into a scenario.
type Options struct {
	// Chosen are the frames whose calls are wanted. Without any it is the whole session.
	Chosen []protocol.Seq
	Redact redact.Options
	// LastMustSucceed writes the last call, and any that overlap it, without the way in which
	// they failed, and allows no rule that they broke. The scenario then fails until that is mended.
	LastMustSucceed bool
	// Disallow names rules that are not allowed, though the recorded server broke them.
	Disallow []string
	// Trials, if set, stand in the place of Chosen.
	Trials *Trials
}

// File is a scenario as it is saved.
type File struct {
	YAML  []byte
	Steps int
	// Variables are the secrets that the user must give, each as the argument of a --var.
	Variables []string
	// Warnings say where it may not do as the session did. They are safe for a terminal.
	Warnings []string
	// Tally has only suspects.
	redact.Tally
}

func (f *File) String() string {
	const mostNames = 6
	summary := text.Count(f.Steps, "step")
	if len(f.Variables) > 0 {
		summary += "; run it with --var " + strings.Join(f.Variables[:min(len(f.Variables), mostNames)], " --var ")
	}
	if rest := len(f.Variables) - mostNames; rest > 0 {
		summary += fmt.Sprintf(" and %d more, which its first lines name", rest)
	}
	return summary
}

// IsScenario reports whether a file of this name is for a scenario.
func IsScenario(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// Save writes the file whole or not at all. One that exists is fs.ErrExist, unless it is to be replaced.
func (f *File) Save(path string, replace bool) error {
	return atomicfile.Write(path, atomicfile.Options{Private: true, NoReplace: !replace}, func(file io.Writer) error {
		_, err := file.Write(f.YAML)
		return err
	})
}

// exporter makes one file.
type exporter struct {
	Options
	source   *session.Session
	redactor *redact.Redactor
	names    names
	// searchEdges are the frames at which a search of branches starts and ends, in turns.
	searchEdges []protocol.Seq
	warnings    []string
	// omitted counts the warnings beyond those that are kept.
	omitted int
}

// New makes a scenario of all that a folded session has by now. The session must be linted, for the rules to allow.
func New(ctx context.Context, s *session.Session, options Options) (*File, error) {
	redactor, err := redact.New(options.Redact)
	if err != nil {
		return nil, err
	}
	e := &exporter{Options: options, source: s, redactor: redactor}
	outline := replay.Outline(s)
	if trials := options.Trials; trials != nil {
		outline.Revision, outline.Without = trials.Revision, trials.Without
	}
	err = s.Log.Scan(ctx, 1, s.Log.Len(), func(frame protocol.Frame) bool {
		redactor.Learn(frame)
		e.noteSearch(frame)
		return true
	})
	if err != nil {
		return nil, err
	}
	if err := outline.MatchTokens(ctx); err != nil {
		return nil, err
	}
	all, err := e.readSteps(ctx, outline.Steps)
	if err != nil {
		return nil, err
	}
	groups, err := e.choose(ctx, all)
	if err != nil {
		return nil, err
	}
	if len(groups) == 0 {
		return nil, errors.New(strings.Join(append([]string{"there is no call to make a scenario of"}, e.warnings...), "; "))
	}
	return e.write(ctx, outline, all, groups)
}

func (e *exporter) noteSearch(frame protocol.Frame) {
	if frame.Channel != protocol.Meta || !bytes.Contains(frame.Data, []byte(`"searching"`)) {
		return
	}
	if notice, ok := frame.Event().(protocol.Notice); ok && notice.Searching != nil && *notice.Searching != e.inSearch(frame.Seq) {
		e.searchEdges = append(e.searchEdges, frame.Seq)
	}
}

func (e *exporter) inSearch(seq protocol.Seq) bool {
	before, _ := slices.BinarySearch(e.searchEdges, seq)
	return before%2 == 1
}

// warn takes untrusted text.
func (e *exporter) warn(format string, args ...any) {
	const most, longest = 20, 300
	if len(e.warnings) == most {
		e.omitted++
		return
	}
	e.warnings = append(e.warnings, text.Clip(e.redactor.Secrets().MaskText(fmt.Sprintf(format, args...)), longest))
}

// mask redacts a member of a message, such as its params.
func (e *exporter) mask(from protocol.Side, member string, value protocol.JSON) protocol.JSON {
	frame := protocol.Frame{From: from, Data: protocol.Object(protocol.M(member, value)), Valid: true}
	masked, _ := e.redactor.Secrets().MaskFrame(frame)
	return protocol.JSON(masked).Get(member)
}

// allowed returns the MUSTs that the server broke, other than in calls that are left out.
func (e *exporter) allowed(all []*step) []*session.Rule {
	byCall := make(map[*session.Call]*step, len(all))
	for _, s := range all {
		byCall[s.Source] = s
	}
	rules := map[string]*session.Rule{}
	disallowed := slices.Clone(e.Disallow)
	e.source.Read(func(state *session.State) {
		for _, group := range state.Findings {
			for _, finding := range group.Findings {
				if finding.Side != protocol.Server || finding.Severity != session.Must {
					continue
				}
				var s *step
				if call := state.Entry(finding.Seq).Call; call != nil {
					s = byCall[call.Root()]
				}
				if s != nil && s.mustSucceed {
					disallowed = append(disallowed, group.Rule.ID)
				} else if s == nil || s.kept || s.List() != nil || finding.Recurs || group.Count > len(group.Findings) {
					rules[group.Rule.ID] = group.Rule
				}
			}
		}
	})
	for _, id := range disallowed {
		delete(rules, id)
	}
	return slices.SortedFunc(maps.Values(rules), func(a, b *session.Rule) int { return strings.Compare(a.ID, b.ID) })
}
