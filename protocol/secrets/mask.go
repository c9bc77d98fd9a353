package secrets

import (
	"cmp"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// Cut is one value that was taken out of some data.
type Cut struct {
	// Name is the placeholder's.
	Name string
	// start and end bound what stands for it in the masked data.
	start, end int
	original   string
}

// Cuts are what masking took out, in order.
type Cuts []Cut

// Restore returns the original of the data that the cuts were made in.
func (cuts Cuts) Restore(masked []byte) []byte {
	out, done := make([]byte, 0, len(masked)), 0
	for _, cut := range cuts {
		out, done = append(append(out, masked[done:cut.start]...), cut.original...), cut.end
	}
	return append(out, masked[done:]...)
}

// MaskFrame returns a frame's data with placeholders for the known secrets. JSON stays
// JSON, and the protocol's own structure stays whole. The frame's bytes are never changed.
func (s *Set) MaskFrame(frame protocol.Frame) ([]byte, Cuts) {
	return s.mask(frame.Data, frame.IsJSON(), Envelope)
}

// Mask is MaskFrame for a value that is no message, such as a call's arguments.
func (s *Set) Mask(data []byte) []byte {
	masked, _ := s.mask(data, protocol.Valid(data), Payload)
	return masked
}

// MaskText is Mask for plain text.
func (s *Set) MaskText(text string) string {
	if masked, cuts := s.mask([]byte(text), false, Payload); cuts != nil {
		return string(masked)
	}
	return text
}

// Finds reports whether plain text holds a known secret.
func (s *Set) Finds(text []byte) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.search(text, false).found != nil
}

// MaskWords is Mask for a command line, in which a flag and its value are two words.
func (s *Set) MaskWords(words []string) []string {
	return protocol.JSON(s.Mask(protocol.Strings(words...))).Texts()
}

func (s *Set) mask(data []byte, inJSON bool, top Region) ([]byte, Cuts) {
	if s == nil {
		return data, nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	pass := s.index.search(data, inJSON)
	found := pass.found
	if inJSON && (found != nil || pass.sawName) {
		found = s.fitToStructure(data, top, found)
	}
	if len(found) == 0 {
		return data, nil
	}
	return s.replace(data, inJSON, found)
}

// inOrder puts the longest first among those that start together, and then the secret that was known first.
func inOrder(a, b sighting) int {
	return cmp.Or(a.start-b.start, b.end-a.end, a.secret.added-b.secret.added)
}

// fitToStructure keeps the sightings that lie within one value and damage no structure,
// and adds each string that is a secret and lies anywhere under a secret name.
func (s *Set) fitToStructure(data []byte, top Region, found []sighting) (fitting []sighting) {
	slices.SortFunc(found, inOrder)
	var ranks Ranks
	for item := range Items(data, top, ranks.Of) {
		start, end := item.Start+1, item.End()-1
		if item.IsNumber() {
			start, end = item.Start, item.End()
		} else if item.Rank >= Likely {
			if known := s.byValue[item.Value.Text()]; known != nil && (item.Rank == Certain || slices.Contains(known.keys, string(item.Under))) {
				fitting = append(fitting, sighting{start: start, end: end, secret: known})
			}
		}
		for ; len(found) > 0 && found[0].start < end; found = found[1:] {
			switch seen := found[0]; {
			case seen.start < start || seen.end > end || item.isVocabulary() || item.isStructure() && !seen.secret.unmistakable:
			case !item.IsNumber():
				fitting = append(fitting, seen)
			case seen.named && seen.start == start && seen.end == end && (item.Region == Payload || item.Rank > Harmless):
				seen.spelling = NumberSpelling
				fitting = append(fitting, seen)
			}
		}
	}
	return fitting
}

// replace puts a placeholder at each sighting that is not within another, or within a placeholder.
func (s *Set) replace(data []byte, inJSON bool, found []sighting) (out []byte, cuts Cuts) {
	slices.SortFunc(found, inOrder)
	places := slices.Collect(Places(data))
	done := 0
	for _, seen := range found {
		for len(places) > 0 && places[0].End <= seen.start {
			places = places[1:]
		}
		if seen.end <= done || len(places) > 0 && places[0].Start < seen.end {
			continue
		}
		if out == nil {
			out = make([]byte, 0, len(data)+64)
		}
		seen.start = max(seen.start, done)
		cut := Cut{Name: s.nameOf(seen.secret), original: seen.secret.value}
		if text := data[seen.start:seen.end]; string(text) != cut.original {
			cut.original = string(text)
		}
		if seen.spelling == "" && (cut.original != seen.secret.value || strings.Contains(cut.original, `\`)) {
			seen.spelling = spellingOf(seen.secret.value, cut.original, inJSON)
		}
		mark := placeholder(cut.Name, seen.spelling)
		if seen.spelling == NumberSpelling {
			mark = `"` + mark + `"`
		}
		out = append(out, data[done:seen.start]...)
		cut.start, cut.end = len(out), len(out)+len(mark)
		out, cuts, done = append(out, mark...), append(cuts, cut), seen.end
	}
	if cuts == nil {
		return data, nil
	}
	return append(out, data[done:]...), cuts
}
