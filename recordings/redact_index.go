package recordings

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
)

// secretIndex finds any number of secrets in one pass over a frame.
type secretIndex struct {
	// long holds the spellings of at least four bytes, by their first four.
	// A bit of seen says that there may be any, which spares the map for nearly all text.
	long [2]map[uint32]*needles
	seen []uint64
	// short holds the other spellings that are masked on sight.
	short [2]needles
	// keyed holds what is masked only after a name, by that name.
	keyed map[string]*[2]needles
	// unmistakable are the secrets that are masked even in a name or a schema.
	unmistakable map[*secret]bool
}

// needles are spellings that are looked for at one place.
type needles struct {
	byText  map[string]needle
	lengths []int
}

type needle struct {
	secret *secret
	tag    string
	// kept is how many bytes at its start stay, and whole means that it must not be part of a longer word.
	kept  int
	whole bool
}

func (n *needles) add(text []byte, found needle) {
	if _, known := n.byText[string(text)]; known || len(text) == 0 {
		return
	}
	if n.byText == nil {
		n.byText = map[string]needle{}
	}
	n.byText[string(text)] = found
	if !slices.Contains(n.lengths, len(text)) {
		n.lengths = append(n.lengths, len(text))
	}
}

func (n *needles) appendAt(sightings []sighting, data []byte, at int, keyed bool) []sighting {
	for _, length := range n.lengths {
		end := at + length
		if end > len(data) {
			continue
		}
		found, ok := n.byText[string(data[at:end])]
		if ok && (!found.whole || endsWord(data[end:]) && startsWord(data[:at])) {
			sightings = append(sightings, sighting{start: at + found.kept, end: end, secret: found.secret, tag: found.tag, keyed: keyed})
		}
	}
	return sightings
}

// startsWord allows for an escape such as \n, whose letter is no part of the next word.
func startsWord(before []byte) bool {
	n := len(before)
	return n == 0 || !isAlphanumeric(before[n-1]) || n > 1 && before[n-2] == '\\' || n > 2 && before[n-3] == '%'
}

const seenBits = 18

func hashOf(first uint32) uint32 { return first * 0x9E3779B1 >> (32 - seenBits) }

func newSecretIndex() *secretIndex {
	return &secretIndex{
		long: [2]map[uint32]*needles{{}, {}}, seen: make([]uint64, 1<<seenBits/64),
		keyed: map[string]*[2]needles{}, unmistakable: map[*secret]bool{},
	}
}

// add has a secret looked for. One that was chosen is masked on sight at any length.
func (x *secretIndex) add(found *secret, chosen, unmistakable bool) {
	x.unmistakable[found] = unmistakable
	for _, sp := range found.encoded {
		for in, text := range sp.in {
			x.addNeedle(text, syntax(in), needle{secret: found, tag: sp.tag})
		}
	}
	for _, sp := range found.spellings {
		for in, text := range sp.in {
			if found.anywhere || chosen || isNoWord(found.value) {
				x.addNeedle(text, syntax(in), needle{secret: found, tag: sp.tag, whole: !found.anywhere && !chosen})
			}
			if found.anywhere && !found.number {
				continue
			}
			for _, key := range found.keys {
				if x.keyed[key] == nil {
					x.keyed[key] = new([2]needles)
				}
				x.keyed[key][in].add(text, needle{secret: found, tag: sp.tag, whole: true})
			}
		}
	}
}

// isNoWord reports whether a short secret, such as hunter2, is unlikely to turn up as a word by chance.
func isNoWord(value string) bool {
	const shortest = 5
	return len(value) >= shortest && strings.ContainsFunc(value, func(char rune) bool { return !unicode.IsLetter(char) })
}

// addHome has the last part of a folder masked, so that a path or URI stays one.
func (x *secretIndex) addHome(home string, user *secret) {
	x.unmistakable[user] = true
	for _, sp := range spell(home) {
		for in, text := range sp.in {
			parent, _ := bytes.CutSuffix(text, []byte(user.value))
			if len(parent) == len(text) {
				parent = text[:bytes.LastIndexAny(text, "/")+1]
			}
			x.addNeedle(text, syntax(in), needle{secret: user, kept: len(parent), whole: true})
		}
	}
}

func (x *secretIndex) addNeedle(text []byte, in syntax, found needle) {
	if len(text) < 4 {
		x.short[in].add(text, found)
		return
	}
	first := binary.LittleEndian.Uint32(text)
	if x.long[in][first] == nil {
		x.long[in][first] = &needles{}
	}
	x.long[in][first].add(text, found)
	x.seen[hashOf(first)/64] |= 1 << (hashOf(first) % 64)
}

// find returns where secrets seem to be, and whether any name of a short one is there.
func (x *secretIndex) find(data []byte, in syntax) (sightings []sighting, named bool) {
	for at := 0; at+4 <= len(data) && len(x.long[in]) > 0; at++ {
		first := binary.LittleEndian.Uint32(data[at:])
		if hash := hashOf(first); x.seen[hash/64]&(1<<(hash%64)) != 0 && x.long[in][first] != nil {
			sightings = x.long[in][first].appendAt(sightings, data, at, false)
		}
	}
	for text := range x.short[in].byText {
		for at := range occurrences(data, []byte(text)) {
			sightings = x.short[in].appendAt(sightings, data, at, false)
		}
	}
	for key, values := range x.keyed {
		for at := range occurrences(data, []byte(key)) {
			const maxSeparator = 16
			named = true
			for at, limit := at+len(key), at+len(key)+maxSeparator; at < min(limit, len(data)); at++ {
				if sightings = values[in].appendAt(sightings, data, at, true); bytes.IndexByte([]byte(keyFiller+":=>,"), data[at]) < 0 {
					break
				}
			}
		}
	}
	return sightings, named
}
