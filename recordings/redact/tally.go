package redact

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// mostSuspects is how many different suspects are kept of each kind: UUIDs, and the rest.
const mostSuspects = 1000

// Tally says what was masked, and what was left that a person should look at.
type Tally struct {
	// Masked counts the places that were masked, by the name of the secret.
	Masked map[string]int

	suspects map[string]*Suspect
	uuids    int
	// more says that there were more suspects than are kept.
	more bool
}

// Suspect is a text that was left in, though it looks random. Its fields are untrusted.
type Suspect struct {
	Text string
	// Where names the member or the stream that had it first.
	Where string
	Count int

	order int
}

// Place says where and how often it occurs.
func (s *Suspect) Place() string {
	const longest = 40
	where := "in " + text.Clip(cmp.Or(s.Where, "a message"), longest)
	if s.Count == 1 {
		return where
	}
	return fmt.Sprintf("%d times, first %s", s.Count, where)
}

// Suspects lists them in the order in which they came, but with UUIDs last, since those are seldom secret.
func (t Tally) Suspects() []*Suspect {
	return slices.SortedFunc(maps.Values(t.suspects), func(a, b *Suspect) int { return cmp.Compare(a.order, b.order) })
}

// Beyond says how many suspects there are after the first few. It is empty if there are none.
func (t Tally) Beyond(listed int) string {
	switch rest := len(t.suspects) - listed; {
	case rest <= 0:
		return ""
	case t.more:
		return fmt.Sprintf("and over %d more", rest)
	default:
		return fmt.Sprintf("and %d more", rest)
	}
}

// KeepSuspectsIn drops the suspects that a text, made from the frames, does not have.
func (t *Tally) KeepSuspectsIn(text string) {
	maps.DeleteFunc(t.suspects, func(word string, _ *Suspect) bool { return !strings.Contains(text, word) })
}

func (t *Tally) add(masked protocol.Frame, cuts secrets.Cuts) {
	if t.Masked == nil {
		t.Masked, t.suspects = map[string]int{}, map[string]*Suspect{}
	}
	for _, cut := range cuts {
		t.Masked[cut.Name]++
	}
	if !masked.Valid {
		t.addSuspects(masked.Data, []byte(map[bool]string{true: "stderr", false: "stray output"}[masked.Channel == protocol.Stderr]))
		return
	}
	for item := range secrets.Items(masked.Data, secrets.Envelope, nil) {
		isIcon := string(item.Key) == "src" && bytes.HasPrefix(item.Value, []byte(`"data:image/`))
		if !isIcon && !item.IsOpaque() && string(item.Key) != protocol.HeaderLastEvent {
			t.addSuspects(item.Value, item.Key)
		}
	}
}

func (t *Tally) addSuspects(text, where []byte) {
	const shortest, longest, uuidLength = 10, 4096, 36
	for word := range secrets.Words(text, shortest) {
		if known := t.suspects[string(word)]; known != nil {
			known.Count++
			continue
		}
		if len(word) > longest || !secrets.Random(string(word)) {
			continue
		}
		suspect := &Suspect{Text: string(word), Where: string(where), Count: 1, order: len(t.suspects) - t.uuids}
		isUUID := len(word) == uuidLength && strings.Count(suspect.Text, "-") == 4
		if isUUID {
			suspect.order = mostSuspects + t.uuids
		}
		if isUUID && t.uuids == mostSuspects || !isUUID && suspect.order == mostSuspects {
			t.more = true
			continue
		}
		if t.suspects[suspect.Text] = suspect; isUUID {
			t.uuids++
		}
	}
}
