package export

import "mcploupe/protocol"

// Trials are calls that each stand alone, and that were made in a way of their own amid a session, as the branches of a search are.
type Trials struct {
	Calls    []Trial
	Revision protocol.Revision
	Without  []string
	// Notes go at the top of the file.
	Notes []string
}

// Trial is one of the Trials.
type Trial struct {
	// Request is the call's first frame, and Name the step's.
	Request protocol.Seq
	Name    string
	// MustSucceed is as Options.LastMustSucceed, for this call.
	MustSucceed bool
	// Endless means that the server kept asking. The call must then end after its first so many Answers.
	Endless bool
	Answers int
}

// keep returns the steps of the trials, which need no others.
func (t *Trials) keep(e *exporter, all []*step) (kept []*step) {
	for _, note := range t.Notes {
		e.warn("%s", note)
	}
	trials := make(map[protocol.Seq]Trial, len(t.Calls))
	for _, trial := range t.Calls {
		trials[trial.Request] = trial
	}
	for _, s := range all {
		trial, wanted := trials[s.Call.Request]
		if trial.Endless {
			s.rules, s.Given = s.rules[:min(trial.Answers, len(s.rules))], s.Given[:min(trial.Answers, len(s.Given))]
			s.problem, s.fails, s.timeout = "", "", 0
		}
		switch {
		case !wanted:
		case s.problem != "":
			e.warn("%s is left out: %s", trial.Name, s.problem)
		case s.otherAnswer:
			e.warn("%s is left out: no rule gives exactly its answers", trial.Name)
		default:
			s.kept, s.name, s.mustSucceed = true, trial.Name, trial.MustSucceed
			kept = append(kept, s)
		}
	}
	return kept
}
