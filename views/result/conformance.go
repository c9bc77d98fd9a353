package result

import (
	"slices"
	"strconv"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/protocol/secrets"
	"mcploupe/views"
	"mcploupe/views/pager"
)

// maxProblems is how many of a value's problems are listed.
const maxProblems = 50

// remark is a sentence and its tone.
type remark struct {
	tone tone
	text string
}

// checkOutput adds what the output schema says of a value, which a job finds out.
func (d *document) checkOutput(structured, outputSchema protocol.JSON) {
	remarks := []remark{{neutral, "Checking structuredContent against the outputSchema"}}
	part := &pager.Lines{Render: func(theme *views.Theme, width int) []string {
		lines := notice(theme, remarks[0].tone, remarks[0].text, width)
		for _, problem := range remarks[1:] {
			lines = append(lines, views.Lead("  ", notice(theme, problem.tone, problem.text, width-2))...)
		}
		return lines
	}}
	d.add(nil, part)
	d.later = append(d.later, func() func() {
		found := conformance(structured, outputSchema)
		return func() {
			remarks = found
			part.Redraw()
		}
	})
}

// conformance returns a summary and then the problems. It says that a value conforms, or that it does not,
// only if that holds whatever its masked strings were.
func conformance(structured, outputSchema protocol.JSON) []remark {
	unchecked := func(reason string) []remark {
		return []remark{{doubtful, "structuredContent was not checked against the outputSchema: " + reason}}
	}
	if secrets.Masked(outputSchema) {
		return unchecked("a part of the schema is masked")
	}
	validator, err := schema.Compile(outputSchema)
	if err != nil {
		return unchecked(err.Error())
	}
	var problems []schema.Problem
	if secrets.Masked(structured) {
		problems = validator.ValidateMasked(structured, secrets.Masked[string])
	} else {
		problems = validator.Validate(structured)
	}
	if len(problems) == 0 {
		return []remark{{good, "structuredContent conforms to the outputSchema"}}
	}
	first := problems[0]
	problems = slices.DeleteFunc(problems, func(p schema.Problem) bool { return p.Unchecked || p.Masked || secrets.Masked(p.Path) })
	switch {
	case len(problems) == 0 && first.Unchecked:
		return unchecked(first.String())
	case len(problems) == 0:
		return unchecked("that depends on a masked value")
	}
	remarks := []remark{{bad, "structuredContent breaks the outputSchema: " + text.Count(len(problems), "problem")}}
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		remarks = append(remarks, remark{bad, problem.String()})
	}
	if len(problems) > maxProblems {
		remarks = append(remarks, remark{neutral, "and " + strconv.Itoa(len(problems)-maxProblems) + " more"})
	}
	return remarks
}
