package lint

import (
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/session"
)

// grammar is the messages of one revision.
type grammar struct {
	// methods has the methods of every revision, so that one of another revision is known for what it is.
	methods map[string]*method
	// custom stands for any other method.
	custom *method
	// The results that may come in the place of a method's own.
	inputRequired, createdTask *shape
	// question is an entry of inputRequests, and answers holds the bare result for each of its methods.
	question *shape
	answers  map[string]*shape
	entries  [protocol.ListKinds]*shape
	failure  *shape
	// errorData holds the data of the errors that have to have some.
	errorData map[int64]*shape
}

// sides is a set of sides.
type sides uint8

const (
	byClient sides = 1 << protocol.Client
	byServer sides = 1 << protocol.Server
	byEither       = byClient | byServer
)

// method is a request or a notification.
type method struct {
	// senders is empty if the revision lacks the method.
	senders sides
	// capability is the path of what its receiver or, for a notification, its sender must have declared.
	capability []string
	// result is nil for a notification.
	params, result *shape
}

func (m *method) sentBy(side protocol.Side) bool { return m.senders&(1<<side) != 0 }

func (g *grammar) method(name string) *method {
	if m := g.methods[name]; m != nil {
		return m
	}
	return g.custom
}

var grammars sync.Map

// grammarOf returns a revision's grammar. A message of no settled revision has no modern
// _meta, so it gets the most liberal of the others. A revision that we do not know has no methods.
func grammarOf(revision protocol.Revision) *grammar {
	if revision == "" {
		revision = protocol.LatestLegacy
	}
	if !revision.Known() {
		return &grammar{custom: &method{senders: byEither, params: of(anything), result: of(anything)}, failure: of(anything)}
	}
	known, built := grammars.Load(revision)
	if !built {
		known, _ = grammars.LoadOrStore(revision, newGrammar(newParts(revision)))
	}
	return known.(*grammar)
}

// builder fills a grammar.
type builder struct {
	*parts
	*grammar
	// What the params of every request and notification have, and every result.
	asking, telling, result *shape
}

func newGrammar(p *parts) *grammar {
	b := builder{parts: p, grammar: &grammar{methods: map[string]*method{}}, asking: p.requestParams()}
	b.telling = object(may("_meta", p.meta.with(may(protocol.MetaSubscriptionID, p.id).when(p.modern))))
	b.result = object(
		may("_meta", p.meta.with(may(protocol.MetaServerInfo, p.implementation()).when(p.modern))),
		may("inputRequests", of(anything).and((*Linter).flagLeakedRequests)).when(!p.modern))
	b.custom = &method{senders: byEither, params: b.asking, result: b.result}
	b.failure = object(need("code", p.integer), need("message", p.text)).under(responseShape)
	b.addLifecycle()
	b.addFeatures()
	b.addQuestions()
	b.addTasks()
	b.addNotifications()
	return b.grammar
}

func (b builder) add(name string, defined bool, senders sides, capability string, params, result *shape) {
	m := &method{senders: senders, params: params, result: result}
	if !defined {
		m.senders = 0
	}
	if capability != "" {
		m.capability = strings.Split(capability, ".")
	}
	b.methods[name] = m
}

func (b builder) addLifecycle() {
	server := b.result.with(need("capabilities", b.serverCapabilities()), may("instructions", b.text))
	b.add(protocol.Initialize, !b.modern, byClient, "",
		b.asking.with(need("protocolVersion", b.text), need("capabilities", b.clientCapabilities()), need("clientInfo", b.implementation())),
		server.with(need("protocolVersion", b.text), need("serverInfo", b.implementation())))
	b.add(protocol.Discover, b.modern, byClient, "", b.asking, server.with(need("supportedVersions", b.texts)).with(b.cacheHints()...))
	b.add(protocol.Ping, !b.modern, byEither, "", b.asking, b.result)
	b.add(protocol.SetLogLevel, !b.modern, byClient, "logging", b.asking.with(need("level", b.level)), b.result)
	b.add(protocol.Listen, b.modern, byClient, "", b.asking.with(b.subscriptionFilter()), b.result)

	data := func(rule *session.Rule, members ...member) *shape {
		return object(need("data", object(members...))).under(rule)
	}
	b.errorData = map[int64]*shape{}
	if b.modern {
		b.errorData[protocol.CodeUnsupportedRevision] = data(errorDataMissing, need("supported", b.texts), need("requested", b.text))
		b.errorData[protocol.CodeMissingCapability] = data(errorDataMissing, need("requiredCapabilities", b.table))
	} else if b.v1125 {
		b.errorData[protocol.CodeURLElicitation] = data(elicitURLParams, need("elicitations", arrayOf(b.urlElicitation(object(need("mode", oneOf("url")))))))
	}
}

func (b builder) paged(member string, entries *shape) (params, result *shape) {
	return b.asking.with(may("cursor", b.text)), b.result.with(need(member, entries), may("nextCursor", of(aString|aNull)))
}

// mayBeTask is the member with which a caller asks for a task.
func (b builder) mayBeTask() member {
	return may("task", object(may("ttl", b.integer))).when(b.coreTasks)
}

func (b builder) addFeatures() {
	// Entries are walked one by one, so that their findings name them.
	b.entries = [...]*shape{protocol.Tools: b.tool(), protocol.Resources: b.resource(), protocol.Templates: b.template(), protocol.Prompts: b.prompt()}
	for kind := range protocol.ListKinds {
		params, result := b.paged(kind.Member(), of(anArray))
		b.add(kind.Method(), true, byClient, kind.Capability(), params, result.with(b.cacheHints()...))
	}

	retried := b.asking.with(may("requestState", b.text).when(b.modern), may("inputResponses", mapOf(b.table)).when(b.modern))
	b.add(protocol.CallTool, true, byClient, "tools",
		retried.with(need("name", b.text), may("arguments", b.table), b.mayBeTask()), b.result.with(b.toolOutcome()...))
	b.add(protocol.GetPrompt, true, byClient, "prompts",
		retried.with(need("name", b.text), may("arguments", mapOf(b.text))),
		b.result.with(need("messages", arrayOf(object(need("role", b.role), need("content", b.content())))), may("description", b.text)))
	b.add(protocol.ReadResource, true, byClient, "resources",
		retried.with(need("uri", b.text)), b.result.with(need("contents", arrayOf(b.contents()))).with(b.cacheHints()...))
	b.add(protocol.Subscribe, !b.modern, byClient, "resources.subscribe", b.asking.with(need("uri", b.text)), b.result)
	b.add(protocol.Unsubscribe, !b.modern, byClient, "resources.subscribe", b.asking.with(need("uri", b.text)), b.result)

	completions := ""
	if b.v0326 {
		completions = "completions"
	}
	reference := union("type", nil,
		may("ref/prompt", object(need("name", b.text), may("title", b.text).when(b.v0618))), may("ref/resource", object(need("uri", b.text))))
	b.add(protocol.Complete, true, byClient, completions,
		b.asking.with(
			need("ref", reference), need("argument", object(need("name", b.text), need("value", b.text))),
			may("context", object(may("arguments", mapOf(b.text)))).when(b.v0618)),
		b.result.with(need("completion", object(
			need("values", b.texts.and((*Linter).checkCompletions)), may("total", b.integer), may("hasMore", b.flag)))))
}

func (b builder) addQuestions() {
	base, bare := b.asking.with(b.mayBeTask()), object(may("_meta", b.meta))
	if b.modern {
		base = object()
	}
	sampling, elicitation := b.samplingParams(base), b.elicitParams(base)
	root := object(need("uri", b.text.and((*Linter).checkRoot)), may("name", b.text), may("_meta", b.meta).when(b.v0618))
	b.answers = map[string]*shape{
		protocol.CreateMessage: b.samplingMessage().with(need("model", b.text), may("stopReason", b.text), may("_meta", b.meta).when(!b.v1125)),
		protocol.Elicit:        bare.with(b.elicitOutcome()...),
		protocol.ListRoots:     bare.with(need("roots", arrayOf(root))),
	}
	// What these need is on the session's Question.
	b.add(protocol.CreateMessage, !b.modern, byServer, "", sampling, b.answers[protocol.CreateMessage])
	b.add(protocol.Elicit, b.v0618 && !b.modern, byServer, "", elicitation, b.answers[protocol.Elicit])
	b.add(protocol.ListRoots, !b.modern, byServer, "", b.asking, b.answers[protocol.ListRoots])

	b.question = union("method", mrtrShape,
		may(protocol.Elicit, object(need("params", elicitation))),
		may(protocol.CreateMessage, object(need("params", sampling))),
		may(protocol.ListRoots, object(may("params", bare))))
	b.inputRequired = b.result.with(may("inputRequests", b.table), may("requestState", b.text), b.strayContent()).and((*Linter).checkInputRequired)
}

func (b builder) strayContent() member {
	return may("content", of(anything).and((*Linter).flagStrayContent))
}

func (b builder) addTasks() {
	senders, capability, state := byEither, "tasks", b.result.with(b.task()...)
	cancelled, cancelling := state, "tasks.cancel"
	b.createdTask = b.result.with(need("task", object(b.task()...)))
	if b.modern {
		senders, capability, cancelled, cancelling = byClient, "", b.result, ""
		b.createdTask = state.with(b.strayContent())
	}
	about := b.asking.with(need("taskId", b.text))
	b.add(protocol.GetTask, b.v1125, senders, capability, about, state)
	b.add(protocol.CancelTask, b.v1125, senders, cancelling, about, cancelled)
	b.add(protocol.TaskResult, b.coreTasks, senders, capability, about, of(anObject))
	b.add(protocol.UpdateTask, b.modern, senders, "", about.with(need("inputResponses", mapOf(b.table))), b.result)
	params, result := b.paged("tasks", arrayOf(object(b.task()...)))
	b.add(protocol.ListTasks, b.coreTasks, senders, "tasks.list", params, result)
	b.add(protocol.TaskStatusChanged, b.coreTasks, byEither, capability, b.telling.with(b.task()...), nil)
	b.add(protocol.TaskChanged, b.modern, byServer, "", b.telling.with(b.task()...), nil)
}

func (b builder) addNotifications() {
	reporters := byEither
	if b.modern {
		reporters = byServer
	}
	b.add(protocol.Initialized, !b.modern, byClient, "", b.telling, nil)
	b.add(protocol.Cancelled, true, byEither, "", b.telling.with(member{"requestId", b.id, !b.coreTasks}, may("reason", b.text)), nil)
	b.add(protocol.Progress, true, reporters, "", b.telling.with(
		need("progressToken", b.id.under(progressToken)), need("progress", b.number), may("total", b.number), may("message", b.text).when(b.v0326)), nil)
	b.add(protocol.LogMessage, true, byServer, "logging", b.telling.with(need("level", b.level), need("data", of(anything)), may("logger", b.text)), nil)
	b.add(protocol.ToolsChanged, true, byServer, "tools.listChanged", b.telling, nil)
	b.add(protocol.PromptsChanged, true, byServer, "prompts.listChanged", b.telling, nil)
	b.add(protocol.ResourcesChanged, true, byServer, "resources.listChanged", b.telling, nil)
	b.add(protocol.ResourceUpdated, true, byServer, "resources.subscribe", b.telling.with(need("uri", b.text)), nil)
	b.add(protocol.RootsChanged, !b.modern, byClient, "roots.listChanged", b.telling, nil)
	b.add(protocol.ListenAcknowledged, b.modern, byServer, "", b.telling.with(b.subscriptionFilter()), nil)
	b.add(protocol.ElicitationComplete, b.coreTasks, byServer, "", b.telling.with(need("elicitationId", b.text)), nil)
}
