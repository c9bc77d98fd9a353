package transport

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"mcploupe/protocol"
)

// echoes holds the latest credentials of OAuth, which servers quote in their errors.
type echoes struct {
	mu     sync.Mutex
	values []string
}

func (e *echoes) add(value string) {
	const shortest, most = 8, 32
	if e == nil || len(value) < shortest {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(e.values, value) {
		e.values = append(e.values[max(len(e.values)-most, 0):], value)
	}
}

func (e *echoes) mask(text string) string {
	if e == nil || text == "" {
		return text
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, value := range e.values {
		text = strings.ReplaceAll(text, value, protocol.Masked)
	}
	return text
}

// Redact masks the tokens, codes and secrets of OAuth that the journal has lately seen.
func (j *Journal) Redact(text string) string { return j.masker.echoes.mask(text) }

func (e *echoes) within(data []byte) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.values, func(value string) bool { return bytes.Contains(data, []byte(value)) })
}

// maskMessages wraps a sink so that a server's errors and log messages do not bring our tokens to
// the screen. Results and requests stay as they came, since they are printed, saved and sent back.
func (e *echoes) maskMessages(sink Sink) Sink {
	return func(frame protocol.Frame) {
		if frame.From == protocol.Server && frame.Channel == protocol.Wire && e.within(frame.Data) {
			message := protocol.Parse(frame.Data)
			masked, err := protocol.Check([]byte(e.mask(string(frame.Data))))
			if err == nil && (message.Failure() != nil || message.Method.Is(protocol.LogMessage)) {
				frame.Data = masked
			}
		}
		sink(frame)
	}
}
