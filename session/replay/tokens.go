package replay

import (
	"cmp"
	"context"
	"strings"

	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/steps"
)

// MatchTokens finds where each masked token came from. A recording masks an access_token only from when the client
// sends it, so the result that handed it out has the value, or in a report another placeholder. Only its name tells that they are one.
func (p *Plan) MatchTokens(ctx context.Context) error {
	// offers holds, by name, the latest token that the server has handed out, and read counts the steps whose outcomes are in it.
	offers, read := map[string]string{}, 0
	tokens, seen := secrets.Values{}, map[string]bool{}
	for index, step := range p.Steps {
		if !step.sends() {
			continue
		}
		request, err := step.Recorded.LoadRequest(p.recorded)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if !secrets.Masked(request.Params) {
			continue
		}
		step.tokens = tokens
		for leaf := range diff.Leaves(request.Params) {
			names := secrets.Placeholders(leaf.Value)
			if tokenName(leaf) == "" || len(names) != 1 || !leaf.Value.Is(secrets.Placeholder(names[0])) || seen[names[0]] {
				continue
			}
			if err := p.readOffers(p.Steps[read:index], offers); err != nil {
				return err
			}
			read, seen[names[0]] = index, true
			if offer := offers[tokenName(leaf)]; offer != "" {
				tokens[names[0]] = offer
				delete(offers, tokenName(leaf))
			}
		}
	}
	return nil
}

func (p *Plan) readOffers(from []*Step, offers map[string]string) error {
	for _, step := range from {
		if !step.sends() {
			continue
		}
		outcome, err := p.recorded.Load(step.Source)
		if err != nil {
			return err
		}
		for leaf := range diff.Leaves(steps.Document(outcome, false)) {
			if name := tokenName(leaf); name != "" {
				offers[name] = leaf.Value.Text()
			}
		}
	}
	return nil
}

// tokenName returns the name of a member that holds a token, in one spelling, and "" for any other.
func tokenName(leaf diff.Leaf) string {
	name := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(leaf.Member))
	if !strings.HasSuffix(name, "token") {
		return ""
	}
	return name
}

// LoadRequest returns the request that makes the step's call again, with each token that has been matched as the server handed it out.
func (s *Step) LoadRequest(from *session.Session) (client.Request, error) {
	request, err := s.Recorded.LoadRequest(from)
	request.Params = s.tokens.Fill(request.Params)
	return request, err
}
