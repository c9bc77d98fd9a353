package secrets

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode/utf8"
)

// headSize is how many bytes at the start of a text the wide filter knows.
const headSize = 7

// index finds any number of texts in one pass. A filter rules out nearly every
// offset, and at the others a tree of the texts is followed through any escapes.
type index struct {
	root node
	// wide reads every fourth offset. narrow is for the texts that are too short for that, and reads as few as the shortest allows.
	wide, narrow filter
	short        []string
}

func newIndex(bits uint) *index {
	return &index{wide: filter{bits: bits, head: headSize, gram: 4}, narrow: filter{head: headSize}}
}

// add returns the node at which a text ends.
func (x *index) add(text string) *node {
	text = strings.Trim(text, `\`)
	switch head := max(len(text), 2); {
	case head >= headSize:
		x.wide.add(nil, text)
	case head >= x.narrow.head:
		x.short = append(x.short, text)
		x.narrow.add(nil, text)
	default:
		x.short, x.narrow = append(x.short, text), filter{bits: x.wide.bits, head: head, gram: min(head, 4)}
		for _, text := range x.short {
			x.narrow.add(nil, text)
		}
	}
	return x.root.add(text)
}

// filter is a Bloom filter of the grams that lie in the head of a text, however that is escaped.
type filter struct {
	bits       uint
	head, gram int
	table      []uint64
	marked     int
}

// The multipliers of the filter's two hashes.
const firstHash, secondHash = 0x9E3779B1, 0x85EBCA6B

// bit returns the word and the bit of the table that stand for the gram at an offset.
func (f *filter) bit(data []byte, at int, hash uint32) (word *uint64, bit uint64) {
	var gram [4]byte
	copy(gram[:f.gram], data[at:])
	slot := binary.LittleEndian.Uint32(gram[:]) << (32 - 8*f.gram) * hash >> (32 - f.bits)
	return &f.table[slot/64], 1 << (slot % 64)
}

// crowded reports whether the filter lets so much pass that a larger one would be quicker.
func (f *filter) crowded() bool {
	const mostBits, sparseness = 24, 128
	return f.table != nil && f.bits < mostBits && f.marked*sparseness > 1<<f.bits
}

// knownForms holds the forms of each character that has been met.
var knownForms sync.Map

// add marks each way in which a head can go on with the rest of a text.
func (f *filter) add(head []byte, rest string) {
	for len(head) < f.head && rest != "" && nameBytes[rest[0]] {
		head, rest = append(head, rest[0]), rest[1:]
	}
	switch _, size := utf8.DecodeRuneInString(rest); {
	case len(head) >= f.head:
		f.mark(head[:f.head])
	case rest == "":
		for char := range 256 {
			f.add(append(head, byte(char)), "")
		}
	default:
		known, met := knownForms.Load(rest[:size])
		if !met {
			known, _ = knownForms.LoadOrStore(strings.Clone(rest[:size]), forms(rest[:size]))
		}
		for _, form := range known.([]string) {
			f.add(append(head, form...), rest[size:])
		}
	}
}

func (f *filter) mark(head []byte) {
	if f.table == nil {
		f.table = make([]uint64, 1<<f.bits/64)
	}
	for at := 0; at+f.gram <= len(head); at++ {
		for _, hash := range []uint32{firstHash, secondHash} {
			if word, bit := f.bit(head, at, hash); *word&bit == 0 {
				*word |= bit
				f.marked++
			}
		}
	}
}

// scan calls try, in order, with each offset at which a text may start.
func (f *filter) scan(data []byte, try func(at int)) {
	if f.table == nil {
		return
	}
	stride := f.head - f.gram + 1
	for at := 0; at < len(data); at += stride {
		if at = f.next(data, at, stride); at+4 <= len(data) {
			if word, bit := f.bit(data, at, secondHash); *word&bit == 0 {
				continue
			}
		}
		for start := max(at-stride+1, 0); start <= at && start < len(data); start++ {
			try(start)
		}
	}
}

// next returns the first offset, in strides, whose gram is marked by the first hash or is too near the end to tell.
func (f *filter) next(data []byte, at, stride int) int {
	table, factor, shift := f.table, uint32(firstHash)<<(32-8*f.gram), (32-f.bits)&31
	marked := func(gram []byte) uint64 {
		slot := binary.LittleEndian.Uint32(gram) * factor >> shift
		return table[int(slot/64)&(len(table)-1)] >> (slot % 64) & 1
	}
	// Nearly all of a large frame passes through this loop, four grams at a time.
	for ; stride == 4 && at+16 <= len(data) && len(table) > 0; at += 16 {
		if block := (*[16]byte)(data[at:]); marked(block[:])|marked(block[4:])|marked(block[8:])|marked(block[12:]) != 0 {
			break
		}
	}
	for at+4 <= len(data) && marked(data[at:]) == 0 {
		at += stride
	}
	return at
}

// node is a branch of a tree of texts, whose label is what they share after its parent's. The texts
// are held without their backslashes, so that the tree is the same at any depth of JSON escaping.
type node struct {
	label string
	// firsts has the first byte of each child's label.
	firsts   string
	children []*node
	// ending is set where a text ends.
	*ending
}

type ending struct {
	// secret is the one that the text spells, if any, and spelling says how.
	secret   *secret
	spelling string
	// values are the secrets that are masked after the text, as their name.
	values *node
}

func (n *node) add(text string) *node {
	for text = strings.ReplaceAll(text, `\`, ""); text != ""; {
		i := strings.IndexByte(n.firsts, text[0])
		if i < 0 {
			i, n.firsts, n.children = len(n.firsts), n.firsts+text[:1], append(n.children, &node{label: text})
		}
		child, shared := n.children[i], 0
		for shared < min(len(text), len(child.label)) && text[shared] == child.label[shared] {
			shared++
		}
		if shared < len(child.label) {
			n.children[i] = &node{label: text[:shared], firsts: child.label[shared : shared+1], children: []*node{child}}
			child.label = child.label[shared:]
		}
		n, text = n.children[i], text[shared:]
	}
	if n.ending == nil {
		n.ending = &ending{}
	}
	return n
}

// cursor is a position in a tree: so many bytes into a node's label.
type cursor struct {
	*node
	read int
}

func (c cursor) next(char byte) (cursor, bool) {
	if c.read < len(c.label) {
		return cursor{c.node, c.read + 1}, c.label[c.read] == char
	}
	if i := strings.IndexByte(c.firsts, char); i >= 0 {
		return cursor{c.children[i], 1}, true
	}
	return c, false
}

// ended returns the ending of the text that the cursor has read to its end, or nil.
func (c cursor) ended() *ending {
	if c.read < len(c.label) {
		return nil
	}
	return c.ending
}
