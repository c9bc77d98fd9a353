package protocol

import "bytes"

// Outline reads the outer members of text that is meant as a message but need not be JSON: it may
// be cut short, span lines, be in UTF-16, or be an object as Python, Node, Ruby or Java prints one.
// It holds a few bytes whatever the text's size. The zero value is ready for the opening brace.
type Outline struct {
	// Declared, HasOutcome and HasMethod say that there is a jsonrpc member, a result or error, and a method.
	Declared, HasOutcome, HasMethod bool
	// ID is the id member as JSON, or nil until it has been read.
	ID JSON
	// Closed means that the closing brace has come.
	Closed bool

	depth   int
	quote   byte
	escaped bool
	// name is that of the member whose value is being read. token is the name or value so far, less its quotes.
	name   string
	token  []byte
	quoted bool
}

// Open reports whether the text has begun and has yet to close.
func (o *Outline) Open() bool { return o.depth > 0 }

// IsReply reports whether the text so far has a result or error, and no method.
func (o *Outline) IsReply() bool { return o.HasOutcome && !o.HasMethod }

// Read takes the next line, and returns what follows the closing brace in it.
func (o *Outline) Read(line []byte) (rest []byte) {
	for i, char := range line {
		switch {
		case char == 0:
		case o.quote != 0:
			o.readQuoted(char)
		case char == '"' || char == '\'':
			o.quote, o.quoted = char, true
		case char == '{' || char == '[':
			o.depth++
		case char == '}' || char == ']':
			o.depth--
			if o.depth <= 0 {
				o.endMember()
				o.Closed = true
				return line[i+1:]
			}
		case o.depth != 1 || char <= ' ' || char == '>':
		case char == ':' || char == '=':
			o.beginValue()
		case char == ',':
			o.endMember()
		default:
			o.keep(char)
		}
	}
	if o.depth == 1 && o.quote == 0 && len(o.token) > 0 && o.name != "" {
		o.endMember()
	}
	return nil
}

func (o *Outline) readQuoted(char byte) {
	if char == o.quote && !o.escaped {
		o.quote = 0
		return
	}
	o.escaped = char == '\\' && !o.escaped
	o.keep(char)
}

func (o *Outline) keep(char byte) {
	const longest = 256
	if o.depth == 1 && len(o.token) < longest {
		o.token = append(o.token, char)
	}
}

func (o *Outline) beginValue() {
	if o.name != "" {
		return
	}
	o.name, o.token, o.quoted = string(o.token), o.token[:0], false
	o.Declared = o.Declared || o.name == "jsonrpc"
	o.HasOutcome = o.HasOutcome || o.name == "result" || o.name == "error"
}

func (o *Outline) endMember() {
	switch {
	case o.name == "method":
		o.HasMethod = o.quoted && len(o.token) > 0
	case o.name != "id":
	case o.quoted:
		o.ID = String(string(o.token))
	case JSON(o.token).Kind() == NumberKind && Valid(o.token):
		o.ID = bytes.Clone(o.token)
	default:
		o.ID = JSON("null")
	}
	o.name, o.token, o.quoted = "", o.token[:0], false
}
