package compat

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

func marshal(value any) []byte {
	raw, _ := json.Marshal(value)
	return raw
}

func judge(t *rapid.T, schema dict) func(value any) bool {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	if err := compiler.AddResource("schema.json", schema); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(value any) bool { return compiled.Validate(value) == nil }
}

// hasMember reports whether a value has a member of that name anywhere in it.
func hasMember(value any, name string) bool {
	return strings.Contains(string(marshal(value)), `"`+name+`":`)
}

// excused reports whether notes say that a value has a member which the old schema did not name.
func excused(notes []Note, value any) bool {
	return slices.ContainsFunc(notes, func(note Note) bool {
		return note.Text != "is new" || hasMember(value, note.Path[strings.LastIndex(note.Path, ".")+1:])
	})
}

// The validator judges each pair of a schema and an edit of it, on values made to fit the narrow one. With -v, the test prints how often each verdict was borne out.
func TestNoChangeThatRefusesAValueIsCalledSafe(t *testing.T) {
	// Pairs are counted by role, verdict, and whether a value was found that the change refuses.
	var counts [exact + 1][Breaking + 1]struct{ refused, none int }
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		before, after := generator{rand.New(rand.NewPCG(seed, 1))}.document(), generator{rand.New(rand.NewPCG(seed, 1))}.document()
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		for range 1 + g.IntN(3) {
			g.edit(after)
		}
		if g.IntN(2) == 0 {
			before, after = after, before
		}
		validBefore, validAfter := judge(t, before), judge(t, after)
		for r := range exact + 1 {
			narrow, validNarrow, validWide := before, validBefore, validAfter
			if r == output {
				narrow, validNarrow, validWide = after, validAfter, validBefore
			}
			notes := compareSchemas(marshal(before), marshal(after), r)
			count, refused := &counts[r][worst(notes)], false
			for try := 0; try < [...]int{150, 150, 3000}[worst(notes)] && !refused; try++ {
				value := g.valueFor(narrow, narrow, 3)
				refused = validNarrow(value) && !validWide(value)
				if refused && worst(notes) == Safe {
					if !excused(notes, value) {
						t.Fatalf("as role %d, %s is refused, yet this is safe (%s):\n%s\n%s", r, marshal(value), said(notes), marshal(before), marshal(after))
					}
					refused = false
				}
			}
			if refused {
				count.refused++
			} else if !slices.ContainsFunc(notes, func(note Note) bool { return note.Text == "is gone" }) {
				count.none++
			}
		}
	})
	for r, name := range []string{"input", "output", "exact"} {
		t.Logf("%s, by safe, unjudged and breaking: %+v", name, counts[r])
	}
	if breaking := counts[exact][Breaking]; breaking.none > 3+breaking.refused/5 {
		t.Errorf("for %d of the changes called breaking no value was found, and for %d one was", breaking.none, breaking.refused)
	}
}
