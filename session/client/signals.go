package client

import (
	"context"
	"sync"
	"time"

	"mcploupe/session"
)

// signals wakes those who wait for a change in one question or task.
type signals[K comparable] struct {
	mu      sync.Mutex
	waiting map[K]chan struct{}
}

// await waits until holds is true of the state, testing it whenever key changes.
func (s *signals[K]) await(ctx context.Context, live *session.Session, key K, holds func() bool) error {
	for {
		var changed chan struct{}
		// The fold changes the state first and raises the signal after, so none is missed.
		live.Read(func(*session.State) {
			if !holds() {
				changed = s.next(key)
			}
		})
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *signals[K]) next(key K) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[K]chan struct{}{}
	}
	if s.waiting[key] == nil {
		s.waiting[key] = make(chan struct{})
	}
	return s.waiting[key]
}

func (s *signals[K]) raise(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if changed := s.waiting[key]; changed != nil {
		close(changed)
		delete(s.waiting, key)
	}
}

// clock measures timeouts. It stands still while a person is being asked.
type clock struct {
	mu       sync.Mutex
	pauses   int
	pausedAt time.Time
	skipped  time.Duration
	resumed  chan struct{}
}

// now returns the clock's time and, if it is paused, a channel that is closed when it goes on.
func (c *clock) now() (time.Time, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses > 0 {
		return c.pausedAt.Add(-c.skipped), c.resumed
	}
	return time.Now().Add(-c.skipped), nil
}

func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 {
		c.pausedAt, c.resumed = time.Now(), make(chan struct{})
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses--
		if c.pauses == 0 {
			c.skipped += time.Since(c.pausedAt)
			close(c.resumed)
		}
	}
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
