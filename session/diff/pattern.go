package diff

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
)

// Pattern matches paths to ignore, and all that is below them.
type Pattern struct{ steps []step }

// step matches a member's name or an item's index, or with anyDepth any number of them.
type step struct {
	name     text.Pattern
	anyDepth bool
}

// ParsePattern reads a path as Change.Path spells it, as in .items[0]["content-type"].
// The first dot may be left out, * stands for any text in a name, [] or [*] for any
// item, and ** for any number of steps. A path goes straight into JSON that is held in text.
func ParsePattern(source string) (Pattern, error) {
	var p Pattern
	rest := strings.TrimPrefix(strings.TrimSpace(source), "$.")
	for rest != "" {
		var err error
		switch {
		case strings.HasPrefix(rest, ".."):
			p.steps, rest = append(p.steps, step{anyDepth: true}), rest[2:]
		case strings.IndexByte(".| ", rest[0]) >= 0:
			if after, ok := strings.CutPrefix(rest, "|"); ok {
				if rest = strings.TrimSpace(after); !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "fromjson") {
					err = errors.New("only fromjson or a path may follow |")
				}
				rest = strings.TrimPrefix(rest, "fromjson")
			} else {
				rest = rest[1:]
			}
		case rest[0] == '[':
			var next step
			next, rest, err = bracketStep(rest[1:])
			p.steps = append(p.steps, next)
		default:
			end := strings.IndexAny(rest+".", ".[|")
			name := strings.TrimSpace(rest[:end])
			p.steps, rest = append(p.steps, step{name: text.Wildcard(name), anyDepth: name == "**"}), rest[end:]
		}
		if err != nil {
			return Pattern{}, fmt.Errorf("path %q: %w", source, err)
		}
	}
	if len(p.steps) == 0 {
		return Pattern{}, fmt.Errorf("path %q names nothing: write one such as .items[].id or **.updatedAt", source)
	}
	return p, nil
}

// bracketStep reads from just after an opening bracket.
func bracketStep(source string) (next step, rest string, err error) {
	inside, rest, closed := strings.Cut(source, "]")
	for closed && strings.HasPrefix(inside, `"`) {
		if protocol.Valid([]byte(inside)) {
			return step{name: text.Pattern{protocol.JSON(strings.TrimSpace(inside)).Text()}}, rest, nil
		}
		var more string
		more, rest, closed = strings.Cut(rest, "]")
		inside += "]" + more
	}
	if !closed {
		return step{}, "", errors.New("a [ or a quote is not closed")
	}
	if inside == "" || inside == "*" {
		return step{name: text.Wildcard("*")}, rest, nil
	}
	index, err := strconv.ParseUint(inside, 10, 64)
	if err != nil {
		return step{}, "", fmt.Errorf("[%s] must hold an index, * or a name in double quotes", inside)
	}
	return step{name: text.Pattern{strconv.FormatUint(index, 10)}}, rest, nil
}

// advance returns what is left of the patterns after a step to a name.
func advance(patterns []Pattern, name string) []Pattern {
	var left []Pattern
	keep := func(steps []step) {
		same := func(p Pattern) bool {
			return len(p.steps) == len(steps) && (len(steps) == 0 || &p.steps[0] == &steps[0])
		}
		if !slices.ContainsFunc(left, same) {
			left = append(left, Pattern{steps})
		}
	}
	for _, pattern := range patterns {
		steps := pattern.steps
		for ; len(steps) > 0 && steps[0].anyDepth; steps = steps[1:] {
			keep(steps)
		}
		if len(steps) == 0 {
			keep(nil)
		} else if steps[0].name.Matches(name) {
			keep(steps[1:])
		}
	}
	return left
}

func matched(patterns []Pattern) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return len(p.steps) == 0 })
}
