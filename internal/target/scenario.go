package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session/client"
	"mcploupe/session/scenario"
)

// ReadVars reads the values of --var, and learns those that are secrets.
func (r Launcher) ReadVars(given []string) (scenario.Vars, error) {
	vars := scenario.Vars{}
	for _, pair := range given {
		name, written, hasValue := strings.Cut(pair, "=")
		name, typed := strings.CutSuffix(name, ":")
		if !scenario.IsName(name) {
			return nil, errors.New("--var takes NAME=TEXT, NAME:=JSON or NAME, with letters, digits and _ in the name")
		}
		if !hasValue {
			if written, hasValue = os.LookupEnv(name); !hasValue {
				return nil, fmt.Errorf("--var %s: there is no such variable in the environment", name)
			}
		}
		value := protocol.String(written)
		if typed {
			var err error
			if value, err = protocol.Check([]byte(written)); err != nil {
				return nil, fmt.Errorf("--var %s: after := comes JSON: %w", name, err)
			}
		}
		if err := RefusePlaceholders("--var "+name, value); err != nil {
			return nil, err
		}
		vars[name] = value.Compact()
		r.Secrets.LearnSetting(name, value.Display())
	}
	r.Secrets.Keep()
	return vars, nil
}

// ForScenario returns flags that connect as a scenario asks, except where these say otherwise.
func (f Flags) ForScenario(s *scenario.Scenario) Flags {
	f = f.Like(client.Likeness{Revision: s.Protocol, Without: s.Without})
	// A step that is given longer than a request may be silent is not cut short by that default.
	longest := slices.MaxFunc(s.Flat(), func(a, b *scenario.Step) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout
	if f.Timeout == "" && longest > client.DefaultTimeout {
		f.Timeout = longest.String()
	}
	return f
}

// TermsFor returns those on which a client of this launch runs a scenario as a command's would.
func (l Launch) TermsFor(s *scenario.Scenario) (client.Terms, error) {
	own, err := l.With(l.flags.ForScenario(s))
	if err != nil {
		return client.Terms{}, err
	}
	options, err := own.clientOptions()
	return client.Terms{Revision: options.Revision, Without: s.Without, Timeout: options.Timeout, LogLevel: options.LogLevel}, err
}
