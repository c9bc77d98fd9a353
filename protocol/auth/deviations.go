package auth

import (
	"fmt"
	"slices"
	"sync"
)

// maxDeviations is how many are kept and warned of.
const maxDeviations = 32

// deviations are the ways in which a provider has strayed without stopping the sign-in.
type deviations struct {
	mu    sync.Mutex
	texts []string
	added chan struct{}
}

// add reports whether a deviation is new.
func (d *deviations) add(text string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.texts) == maxDeviations || slices.Contains(d.texts, text) {
		return false
	}
	d.texts = append(d.texts, text)
	select {
	case d.added <- struct{}{}:
	default:
	}
	return true
}

// deviates warns of a deviation once, however many renewals meet it.
func (f *flow) deviates(format string, args ...any) {
	if text := f.journal.Redact(fmt.Sprintf(format, args...)); f.deviations.add(text) {
		f.warn("%s", text)
	}
}

// Deviations returns the warnings that the provider has drawn so far. They hold untrusted text.
func (a *Authorizer) Deviations() []string {
	a.deviations.mu.Lock()
	defer a.deviations.mu.Unlock()
	return slices.Clone(a.deviations.texts)
}

// Deviated yields once after any number of new Deviations. It serves one receiver.
func (a *Authorizer) Deviated() <-chan struct{} { return a.deviations.added }
