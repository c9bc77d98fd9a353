package lint

import (
	"mcploupe/protocol"
	"mcploupe/session"
)

// This file is how rules and checks are registered. Its functions may be called only while packages are initialised.

// Topic is a group of rules.
type Topic struct {
	Title string
	Rules []*session.Rule
}

var topics []*Topic

// The topics of the core protocol. Those of extensions follow them.
var (
	messageRules   = NewTopic("Messages")
	lifecycleRules = NewTopic("Lifecycle and capabilities")
	httpRules      = NewTopic("HTTP")
	streamRules    = NewTopic("HTTP sessions and streams")
	headerRules    = NewTopic("Mirrored HTTP headers")
	utilityRules   = NewTopic("Cancellation, progress, logging and completion")
	listRules      = NewTopic("Lists, resources and content")
	formatRules    = NewTopic("Formats of values")
	toolRules      = NewTopic("Tools and schemas")
	roundRules     = NewTopic("Multi round-trip requests")
	listenRules    = NewTopic("Subscriptions")
	questionRules  = NewTopic("Elicitation, sampling and roots")
)

// NewTopic adds a topic to Topics.
func NewTopic(title string) *Topic {
	topic := &Topic{Title: title}
	topics = append(topics, topic)
	return topic
}

// Rule adds a rule to the topic, and returns it for checks to report.
func (t *Topic) Rule(rule session.Rule) *session.Rule {
	t.Rules = append(t.Rules, &rule)
	return &rule
}

// Topics returns every rule, by topic.
func Topics() []*Topic { return topics }

// Rules returns every rule.
func Rules() []*session.Rule {
	var rules []*session.Rule
	for _, topic := range topics {
		rules = append(rules, topic.Rules...)
	}
	return rules
}

// hook holds the checks of one stage of judging a message.
type hook struct {
	always   []func(*Linter)
	byMethod map[string][]func(*Linter)
}

// add registers a check for some methods or, given none, for all.
func (h *hook) add(check func(*Linter), methods ...string) {
	if len(methods) == 0 {
		h.always = append(h.always, check)
	}
	if h.byMethod == nil {
		h.byMethod = map[string][]func(*Linter){}
	}
	for _, method := range methods {
		h.byMethod[method] = append(h.byMethod[method], check)
	}
}

// run calls the checks for all methods and then those for the message's own, each in the order of registration.
func (h *hook) run(l *Linter) {
	for _, check := range h.always {
		check(l)
	}
	for _, check := range h.byMethod[l.Update.Method] {
		check(l)
	}
}

// checks holds all that is registered. Linter.Check says in which order the stages run.
var checks struct {
	frame, anyRequest, request, notification, anyReply, reply, anyResult, result, failure, message, exchange hook

	event      map[string][]func(*Linter)
	entry      [protocol.ListKinds][]func(l *Linter, index int, entry protocol.JSON)
	list       [protocol.ListKinds][]func(*Linter, *session.List)
	question   []func(l *Linter, path string, question *session.Question)
	toolResult []func(*Linter, ToolResult)
	grammar    []func(Builder)
}

// onFrame listens to all that is sent where messages belong, whether or not it is JSON-RPC.
func onFrame(check func(*Linter)) { checks.frame.add(check) }

// onAnyRequest listens to requests before it is known whether the revision has their method.
func onAnyRequest(check func(*Linter)) { checks.anyRequest.add(check) }

// onAnyReply listens to each response that matches a request, however malformed.
func onAnyReply(check func(*Linter)) { checks.anyReply.add(check) }

// onReply listens to well-formed results and errors, before their contents are judged.
func onReply(check func(*Linter)) { checks.reply.add(check) }

// onAnyResult listens to results, including those that ask for input or create a task.
func onAnyResult(check func(*Linter)) { checks.anyResult.add(check) }

// onExchange listens to each message that an HTTP exchange carries, after all its other checks.
func onExchange(check func(*Linter)) { checks.exchange.add(check) }

// OnRequest listens to requests of some methods or, given none, of any that their sender may use.
func OnRequest(check func(*Linter), methods ...string) { checks.request.add(check, methods...) }

// OnNotification is OnRequest for notifications.
func OnNotification(check func(*Linter), methods ...string) {
	checks.notification.add(check, methods...)
}

// OnResult is OnRequest for a method's own result, as opposed to one that asks for input or creates a task.
func OnResult(check func(*Linter), methods ...string) { checks.result.add(check, methods...) }

// OnError is OnRequest for error replies.
func OnError(check func(*Linter), methods ...string) { checks.failure.add(check, methods...) }

// OnMessage listens to every request, notification and reply that is a use of its method, after the checks for that method.
func OnMessage(check func(*Linter)) { checks.message.add(check) }

// OnEvent listens to events of one type.
func OnEvent[E protocol.Event](check func(*Linter, E)) {
	var zero E
	if checks.event == nil {
		checks.event = map[string][]func(*Linter){}
	}
	checks.event[zero.EventType()] = append(checks.event[zero.EventType()], func(l *Linter) {
		// An event that cannot be read keeps the name of its type.
		if event, readable := l.Update.Event.(E); readable {
			check(l, event)
		}
	})
}

// OnEntry listens to each entry of a list, unless its page has been judged before. Paths go on from the page's array.
func OnEntry(kind protocol.ListKind, check func(l *Linter, index int, entry protocol.JSON)) {
	checks.entry[kind] = append(checks.entry[kind], check)
}

// OnList listens to a whole list that differs from the one before.
func OnList(kind protocol.ListKind, check func(*Linter, *session.List)) {
	checks.list[kind] = append(checks.list[kind], check)
}

// OnQuestion listens to each question, however it arrived. The path is that of its params.
func OnQuestion(check func(l *Linter, path string, question *session.Question)) {
	checks.question = append(checks.question, check)
}

// OnToolResult listens to the result of each tool call, whether a reply or a task brought it.
func OnToolResult(check func(*Linter, ToolResult)) {
	checks.toolResult = append(checks.toolResult, check)
}

// AddMethods has add called for each revision's grammar, to describe the methods of an extension.
func AddMethods(add func(Builder)) { checks.grammar = append(checks.grammar, add) }
