// Package redact cleans frames and commands for other people's eyes. A false match here
// costs only a little context, so it masks whatever might be a credential.
package redact

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// Options say what is masked besides all that looks secret.
type Options struct {
	// Known are the credentials of the running process.
	Known *secrets.Set
	// Home is the user's home folder, whose last part is masked in every path.
	Home string
	// Extra are the user's own rules: key:NAME, re:REGEXP, or any other text.
	Extra []string
}

// Redactor masks frames. Give it every frame to Learn first, so that Mask
// finds a secret also where it occurs before it is known.
type Redactor struct {
	set   *secrets.Set
	ranks secrets.Ranks
	// texts are the user's own, and keys the names that they gave, in lower case, each with whether a member has it.
	texts    []string
	keys     map[string]bool
	patterns []*regexp.Regexp
	// near holds the words that were only near a secret's name, each with that name. They are added last, since a frame may yet name them better.
	near map[string]string
	// stderr carries what a line has begun, such as a PEM key, over to the next.
	stderr textState

	tally Tally
}

// New returns a redactor that has learnt only its options.
func New(options Options) (*Redactor, error) {
	r := &Redactor{set: options.Known.Clone(), keys: map[string]bool{}, near: map[string]string{}}
	for _, rule := range options.Extra {
		switch kind, rest, _ := strings.Cut(rule, ":"); {
		case strings.TrimSpace(rule) == "" || rule == "key:" || rule == "re:":
			return nil, fmt.Errorf("%q names nothing to mask: give a text, key:NAME or re:REGEXP", rule)
		case kind == "key" && rest != "":
			r.keys[strings.ToLower(rest)] = false
		case kind == "re" && rest != "":
			pattern, err := regexp.Compile(rest)
			if err != nil {
				return nil, err
			}
			r.patterns = append(r.patterns, pattern)
		default:
			r.texts, r.keys[strings.ToLower(rule)] = append(r.texts, rule), false
			r.set.AddText("redacted", rule, false)
		}
	}
	if home := strings.TrimRight(options.Home, `/\`); filepath.Dir(home) != home && home != "" {
		r.set.AddOnlyAfter(filepath.Base(filepath.Dir(home)), "user", filepath.Base(home))
	}
	return r, nil
}

// Knowing returns a redactor with no options but the credentials of the running process.
func Knowing(known *secrets.Set) *Redactor {
	return &Redactor{set: known.Clone(), near: map[string]string{}}
}

// Learn notes the secrets in a frame.
func (r *Redactor) Learn(frame protocol.Frame) {
	for place := range secrets.Places(frame.Data) {
		r.set.Reserve(place.Name)
	}
	frame.Valid = frame.IsJSON()
	r.set.Learn(frame)
	switch {
	case frame.Channel == protocol.Meta:
		r.learnEvent(frame)
	case frame.Valid:
		r.learnJSON(frame.Data, secrets.Envelope, 0)
	default:
		r.learnLines(&r.stderr, frame.Data, 0)
	}
}

// LearnValue notes the secrets in JSON that is no message, such as a call's arguments.
func (r *Redactor) LearnValue(value protocol.JSON) {
	r.set.LearnArguments(value)
	r.learnText(value, 0)
}

func (r *Redactor) learnEvent(frame protocol.Frame) {
	switch e := frame.Event().(type) {
	case protocol.Start:
		r.LearnLaunch(e.Command, e.Env, e.URL)
	case protocol.HTTPRequest:
		r.learnHeader(e.Header, true)
		r.learnQuery(e.URL)
		r.learnText([]byte(e.Body), 0)
	case protocol.HTTPResponse:
		r.learnHeader(e.Header, false)
		r.learnText([]byte(e.Body+e.Error), 0)
	case protocol.StreamEvent:
		r.learnQuery(e.Data)
	case protocol.Held:
		r.Learn(protocol.Frame{From: frame.From, Conn: frame.Conn, Data: e.Message})
	default:
		r.learnJSON(frame.Data, secrets.Envelope, 0)
	}
}

// Mask returns a frame with placeholders for its secrets, and counts it in the tally. It never changes the frame's own bytes.
func (r *Redactor) Mask(frame protocol.Frame) protocol.Frame {
	set := r.Secrets()
	if frame.Valid = frame.IsJSON(); frame.Channel == protocol.Meta {
		frame.Data = r.maskWrappedHeaders(frame)
	}
	var cuts secrets.Cuts
	frame.Data, cuts = set.MaskFrame(frame)
	r.tally.add(frame, cuts)
	return frame
}

// Secrets ends the learning, and returns all that was found, to mask what is no frame.
func (r *Redactor) Secrets() *secrets.Set {
	if len(r.near) > 0 {
		unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(r.near)), func(word string) bool { return r.set.Finds([]byte(word)) })
		for _, word := range unknown {
			r.set.Add(r.near[word], word)
		}
		clear(r.near)
	}
	for _, text := range r.texts {
		// A text that names a member was meant for its values, and the name must stay.
		r.set.AddText("redacted", text, !r.keys[strings.ToLower(text)])
	}
	r.texts = nil
	return r.set
}

// maskWrappedHeaders masks within the headers that repeat a request's text in base64.
func (r *Redactor) maskWrappedHeaders(frame protocol.Frame) []byte {
	if !bytes.Contains(frame.Data, []byte("=?base64?")) {
		return frame.Data
	}
	request, ok := frame.Event().(protocol.HTTPRequest)
	if !ok {
		return frame.Data
	}
	for name, values := range request.Header {
		for i, value := range values {
			if text, ok := protocol.DecodeHeaderValue(value); ok && text != value {
				values[i] = protocol.EncodeHeaderValue(protocol.JSON(r.set.Mask(protocol.Object(protocol.M(name, protocol.String(text))))).Get(name).Text())
			}
		}
	}
	return protocol.EventFrame(frame.From, request).Data
}

// TakeTally returns what has been masked and left since it was last called.
func (r *Redactor) TakeTally() Tally {
	tally := r.tally
	r.tally = Tally{}
	return tally
}

// isChosen reports whether the user asked for the values under a name to be masked.
func (r *Redactor) isChosen(name []byte) bool {
	const longest = 256
	if len(r.keys) == 0 || len(name) > longest {
		return false
	}
	lower := strings.ToLower(string(name))
	_, chosen := r.keys[lower]
	if chosen {
		r.keys[lower] = true
	}
	return chosen
}
