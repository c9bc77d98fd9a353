package replay

import (
	"cmp"
	"context"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session/steps"
	"mcploupe/session/steps/carry"
)

// Choice is a step of a plan, by its index, and the arguments to send in the place of its own, if any.
type Choice struct {
	Index     int
	Arguments protocol.JSON
}

// Variant returns a plan of only some steps, which must be in order. It restarts the server between two wherever the whole plan does.
func (p *Plan) Variant(choices []Choice) *Plan {
	variant, next := *p, 0
	variant.Steps = make([]*Step, len(choices))
	for i, choice := range choices {
		step := *p.Steps[choice.Index]
		step.arguments = choice.Arguments
		step.restart = i > 0 && slices.ContainsFunc(p.Steps[next:choice.Index+1], func(s *Step) bool { return s.restart })
		variant.Steps[i], next = &step, choice.Index+1
	}
	return &variant
}

// Until returns a plan of the requests that had been made by a frame.
func (p *Plan) Until(ctx context.Context, last protocol.Seq) (*Plan, error) {
	var choices []Choice
	for index, step := range p.Steps {
		if !step.unsent && step.handshake == nil && step.Call.Request <= last {
			choices = append(choices, Choice{Index: index})
		}
	}
	variant := p.Variant(choices)
	return variant, variant.read(ctx)
}

// Link is a value that one step sends, and that the outcome of an earlier one made.
type Link struct {
	Value string
	// Maker is the index of that step.
	Maker int
}

// Sending is what a step sends.
type Sending struct {
	// Messages are its params and then its answers, with "carried" for each value that has a link.
	Messages []protocol.JSON
	Params   protocol.JSON
	Links    []Link
}

// EachSending reads the plan's requests and outcomes, and calls each for every step that sends params.
func (p *Plan) EachSending(each func(index int, sending Sending)) error {
	carrier, makers := p.carrier.Fork(), map[*carry.Source]int{}
	for index, step := range p.Steps {
		if !step.sends() {
			continue
		}
		request, err := step.LoadRequest(p.recorded)
		outcome, failed := p.recorded.Load(step.Source)
		if err = cmp.Or(err, failed); err != nil {
			return err
		}
		sending := Sending{Params: request.Params}
		for _, sent := range step.Sent(request.Params) {
			sending.Messages = append(sending.Messages, carrier.Rewrite(sent, func(source *carry.Source, _ protocol.JSON) string {
				sending.Links = append(sending.Links, Link{source.Value, makers[source]})
				return "carried"
			}))
		}
		each(index, sending)
		for _, source := range carrier.Sources(step.Received(steps.Document(outcome, false))) {
			makers[source] = index
		}
	}
	return nil
}
