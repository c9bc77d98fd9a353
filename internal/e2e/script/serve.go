package script

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
)

// Serve runs the script until in ends or a step exits, and returns the exit code.
func (s *Server) Serve(in io.Reader, out, stderr io.Writer) int {
	r := &run{
		script: s, out: out, stderr: stderr, ended: make(chan struct{}),
		turns: map[string]int{}, mailboxes: map[string]chan protocol.JSON{},
	}
	go func() {
		(&handling{run: r, release: func() {}}).perform(s.Startup)
		for reader := bufio.NewReader(in); ; {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				break
			}
			r.receive(protocol.Parse(line))
		}
		(&handling{run: r, release: func() {}}).perform(s.Shutdown)
		r.exit(0)
	}()
	<-r.ended
	return r.code
}

// run is one performance of a script.
type run struct {
	script      *Server
	out, stderr io.Writer
	turns       map[string]int
	writing     sync.Mutex

	ending sync.Once
	ended  chan struct{}
	code   int

	mu        sync.Mutex
	mailboxes map[string]chan protocol.JSON // by method, or by the id of a response
}

func (r *run) exit(code int) {
	r.ending.Do(func() {
		r.code = code
		close(r.ended)
	})
}

func (r *run) mailbox(key string) chan protocol.JSON {
	const unclaimed = 256
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mailboxes[key] == nil {
		r.mailboxes[key] = make(chan protocol.JSON, unclaimed)
	}
	return r.mailboxes[key]
}

func (r *run) receive(message protocol.Message) {
	key := message.Method.Text()
	if message.Type == protocol.Response {
		key = string(protocol.IDOf(message.ID))
	}
	select {
	case r.mailbox(key) <- message.Raw:
	default:
	}
	steps := r.stepsFor(message)
	released := make(chan struct{})
	h := &handling{run: r, message: message, release: sync.OnceFunc(func() { close(released) })}
	go func() {
		defer h.release()
		h.perform(steps)
	}()
	<-released
}

func (r *run) stepsFor(message protocol.Message) []Step {
	method := message.Method.Text()
	for _, key := range []string{method + " " + protocol.Subject(method, message.Params).Text(), method} {
		if turns := r.script.Turns[key]; len(turns) > 0 {
			r.turns[key]++
			return turns[min(r.turns[key], len(turns))-1]
		}
	}
	if steps, ok := r.script.Defaults[method]; ok || message.Type != protocol.Request {
		return steps
	}
	return []Step{Error(protocol.CodeMethodNotFound, "Method not found")}
}

// handling is the steps that one message set off.
type handling struct {
	*run
	message protocol.Message
	release func() // lets the next message be read
	answer  protocol.JSON
	round   int64
}

func (h *handling) perform(steps []Step) {
	for _, step := range steps {
		select {
		case <-h.ended:
			return
		default:
		}
		switch step.Action {
		case write:
			h.write(h.out, step.Text)
		case writeStderr:
			h.write(h.stderr, step.Text)
		case ask:
			h.perform(step.Steps)
			h.answer = waitOn(h, h.mailbox(step.Text))
		case await:
			waitOn(h, h.mailbox(step.Text))
		case sleep:
			waitOn(h, time.After(time.Duration(step.Number)))
		case repeat:
			for round := range step.Number {
				h.round = round + 1
				h.perform(step.Steps)
			}
		case exit:
			h.exit(int(step.Number))
		}
	}
}

func waitOn[T any](h *handling, event <-chan T) (value T) {
	h.release()
	select {
	case value = <-event:
	case <-h.ended:
	}
	return value
}

func (h *handling) write(stream io.Writer, text string) {
	params := h.message.Params
	text = strings.NewReplacer(
		"$id", string(h.message.ID),
		"$params", string(params),
		"$token", string(params.Get("_meta", protocol.MetaProgressToken)),
		"$filter", string(params.Get("notifications")),
		"$answer", string(h.answer),
		"$n", strconv.FormatInt(h.round, 10),
	).Replace(text)
	h.writing.Lock()
	defer h.writing.Unlock()
	_, _ = io.WriteString(stream, text) // the script goes on whether or not anyone listens
}
