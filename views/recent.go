package views

import (
	"slices"
	"strings"
	"sync"
)

// recentLayouts keeps what Lip Gloss made of the latest blocks of text. It measures every
// character of a block, and most of the screen's blocks are the same from frame to frame.
type recentLayouts[Key comparable] struct {
	mu    sync.Mutex
	lines map[Key][]string
}

// of returns the lines that layOut gives. They must depend on nothing but the key.
func (r *recentLayouts[Key]) of(key Key, layOut func() string) []string {
	const mostKept = 32
	r.mu.Lock()
	defer r.mu.Unlock()
	lines, kept := r.lines[key]
	if !kept {
		if r.lines == nil || len(r.lines) >= mostKept {
			r.lines = map[Key][]string{}
		}
		lines = strings.Split(layOut(), "\n")
		r.lines[key] = lines
	}
	return slices.Clone(lines)
}
