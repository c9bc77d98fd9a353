package session

import "mcploupe/protocol"

// Severity is how much a finding matters. The zero Severity means no finding.
type Severity uint8

// The severities, in rising order.
const (
	// Hint is legal or only a guess, but worth knowing.
	Hint Severity = iota + 1
	// Should breaks a recommendation of the specification.
	Should
	// Must breaks a requirement.
	Must
)

func (s Severity) String() string { return [...]string{"", "HINT", "SHOULD", "MUST"}[s] }

// Rule is something that must or should hold of a session.
type Rule struct {
	ID       string
	Severity Severity
	// Summary says what must hold, and Fix what to do when it does not.
	Summary, Fix string
	// Since and Until are the first and last revisions that have the rule. Empty means no bound.
	Since, Until protocol.Revision
	// Page is the specification's page and section, relative to a revision's root or, with a leading
	// slash, to the site's. ModernPage takes its place from 2026-07-28, if it is set.
	Page, ModernPage string
}

// Applies reports whether a revision has the rule. Of the empty revision, it reports whether all do.
func (r *Rule) Applies(revision protocol.Revision) bool {
	return revision >= r.Since && (r.Until == "" || revision != "" && revision <= r.Until)
}

// Finding is one breach of a rule.
type Finding struct {
	Rule *Rule
	// Severity is the rule's, unless the revision makes it another.
	Severity Severity
	// Side is the one at fault.
	Side     protocol.Side
	Seq      protocol.Seq
	Revision protocol.Revision
	// Path is a JSON Pointer into the message. Detail says what was found, and may hold untrusted text.
	Path, Detail string
	// Item is the list entry that it is about, if any.
	Item *Item
	// Page takes the place of the rule's, where another text is more exact.
	Page string
	// Recurs means that later messages have the fault too, though it is reported only here.
	Recurs bool
}

// MaxFindingsPerRule is how many findings of one rule are kept. The rest are counted and mark their frames.
const MaxFindingsPerRule = 10_000

// FindingGroup is the findings of one rule.
type FindingGroup struct {
	Rule *Rule
	// Severity is that of its worst finding.
	Severity Severity
	Count    int
	Findings []*Finding
}

// Linter judges a session as it is folded.
type Linter interface {
	// Check is called for each update in order, from one goroutine. It may read
	// the state and take its time: the state is not locked against readers.
	Check(*Update)
}

// Report attaches a finding against the frame's sender. The linter may adjust
// the result until Check returns.
func (u *Update) Report(rule *Rule, path, detail string) *Finding {
	finding := &Finding{
		Rule: rule, Severity: rule.Severity, Side: u.Frame.From, Seq: u.Frame.Seq, Revision: u.Revision,
		Path: path, Detail: detail[:min(len(detail), maxWordLength)],
	}
	u.findings = append(u.findings, finding)
	return finding
}

// Findings returns what was reported of this update, for an observer.
func (u *Update) Findings() []*Finding { return u.findings }

// FindingsAt returns the findings on a frame.
func (s *State) FindingsAt(seq protocol.Seq) []*Finding { return s.findingsAt[seq] }

// FindingCount counts all findings, and returns the worst severity among them.
func (s *State) FindingCount() (count int, worst Severity) {
	for _, group := range s.Findings {
		count, worst = count+group.Count, max(worst, group.Severity)
	}
	return count, worst
}

func (s *State) attach(finding *Finding) {
	entry := s.Entry(finding.Seq)
	entry.Severity = max(entry.Severity, finding.Severity)
	for call := entry.Call; call != nil; call = call.Parent {
		call.Severity = max(call.Severity, finding.Severity)
	}
	if finding.Item != nil {
		finding.Item.Findings = append(finding.Item.Findings, finding)
	}
	group := s.groupOf(finding.Rule)
	group.Count++
	group.Severity = max(group.Severity, finding.Severity)
	if len(group.Findings) < MaxFindingsPerRule {
		group.Findings = append(group.Findings, finding)
		s.findingsAt[finding.Seq] = append(s.findingsAt[finding.Seq], finding)
	}
}

func (s *State) groupOf(rule *Rule) *FindingGroup {
	for _, group := range s.Findings {
		if group.Rule == rule {
			return group
		}
	}
	group := &FindingGroup{Rule: rule}
	s.Findings = append(s.Findings, group)
	return group
}
