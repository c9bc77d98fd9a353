package views

import (
	"slices"
	"sync"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"mcploupe/themes"
)

// maxDeferredBytes is about how much the cache takes in before it drops what has not been used since it last did so.
const maxDeferredBytes = 2 << 20

// deferred caches lines that are drawn in jobs. They depend on nothing but their key, so one cache serves the process.
var deferred struct {
	sync.Mutex
	recent, older map[deferredKey]*deferredLines
	// recentBytes is the size of the sources in recent.
	recentBytes int
	// wanted have no job yet, and unfinished counts those and the ones whose job is running.
	wanted     []*deferredLines
	unfinished int
	// misses counts the times that lines were asked for too early.
	misses    atomic.Int64
	jobsEnded atomic.Int64
}

type deferredKey struct {
	theme  themes.Options
	source string
	width  int
}

type deferredLines struct {
	draw  func() []string
	lines []string
	ready bool
}

// Deferred returns the lines of a source that is too slow to draw on the UI loop. Only a View knows its width and it cannot
// start a job, so if the lines are not ready they are noted for DrawDeferred, and the caller shows something in their place.
func Deferred(theme *Theme, source string, width int, draw func(theme *Theme, source string, width int) []string) (lines []string, ready bool) {
	const overhead = 256
	cache, key := &deferred, deferredKey{theme.Options, source, width}
	cache.Lock()
	defer cache.Unlock()
	entry := cache.recent[key]
	if entry == nil {
		if entry = cache.older[key]; entry == nil {
			// The theme may change while the job runs.
			frozen := *theme
			entry = &deferredLines{draw: func() []string { return draw(&frozen, source, width) }}
			cache.wanted = append(cache.wanted, entry)
			cache.unfinished++
		}
		if cache.recent == nil {
			cache.recent = map[deferredKey]*deferredLines{}
		}
		cache.recent[key] = entry
		cache.recentBytes += len(source) + overhead
	}
	if !entry.ready {
		cache.misses.Add(1)
	}
	return slices.Clone(entry.lines), entry.ready
}

// Complete runs draw, and reports whether all the Deferred lines that it asked for were ready.
func Complete(draw func()) bool {
	before := deferred.misses.Load()
	draw()
	return deferred.misses.Load() == before
}

// DrawDeferred returns the job that draws what Deferred has noted, or nil. The root model calls it after each frame.
func DrawDeferred() tea.Cmd {
	cache := &deferred
	cache.Lock()
	defer cache.Unlock()
	if cache.unfinished == 0 && cache.recentBytes > maxDeferredBytes {
		cache.older, cache.recent, cache.recentBytes = cache.recent, nil, 0
	}
	wanted := cache.wanted
	if len(wanted) == 0 {
		return nil
	}
	cache.wanted = nil
	return Async(func() struct{} {
		for _, entry := range wanted {
			lines := entry.draw()
			cache.Lock()
			*entry = deferredLines{lines: lines, ready: true}
			cache.unfinished--
			cache.Unlock()
		}
		cache.jobsEnded.Add(1)
		return struct{}{}
	}, func(struct{}) tea.Cmd { return nil })
}
