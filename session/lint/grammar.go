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
	inputRequired, createdTask *Shape
	// question is an entry of inputRequests, and answers holds the bare result for each of its methods.
	question *Shape
	answers  map[string]*Shape
	entries  [protocol.ListKinds]*Shape
	failure  *Shape
	// errorData holds the data of the errors that have to have some.
	errorData map[int64]*Shape
}

// Sides is a set of sides.
type Sides uint8

// The sets of sides.
const (
	ByClient Sides = 1 << protocol.Client
	ByServer Sides = 1 << protocol.Server
	ByEither       = ByClient | ByServer
)

// method is a request or a notification.
type method struct {
	// senders is empty if the revision lacks the method.
	senders Sides
	// capability is the path of what its receiver or, for a notification, its sender must have declared.
	capability []string
	// result is nil for a notification.
	params, result *Shape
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
		return &grammar{custom: &method{senders: ByEither, params: of(anything), result: of(anything)}, failure: of(anything)}
	}
	known, built := grammars.Load(revision)
	if !built {
		known, _ = grammars.LoadOrStore(revision, newGrammar(revision))
	}
	return known.(*grammar)
}

// Builder fills the grammar of one revision.
type Builder struct {
	*parts
	*grammar
	Revision protocol.Revision
	// What the params of every request and notification have, and every result.
	RequestParams, NotificationParams, Result *Shape
}

func newGrammar(revision protocol.Revision) *grammar {
	p := newParts(revision)
	b := Builder{parts: p, grammar: &grammar{methods: map[string]*method{}}, Revision: revision, RequestParams: p.requestParams()}
	b.NotificationParams = Object(May("_meta", p.meta.With(May(protocol.MetaSubscriptionID, p.id).When(p.modern))))
	b.Result = Object(
		May("_meta", p.meta.With(
			May(protocol.MetaServerInfo, p.implementation()).When(p.modern), May(protocol.MetaProgressToken, foreign(p.id)).When(!p.modern),
			May(protocol.MetaRelatedTask, Object(Need("taskId", p.Text))).definedIf(p.coreTasks).When(!p.modern))),
		May("inputRequests", of(anything).And(flagLeakedRequests)).When(!p.modern))
	b.custom = &method{senders: ByEither, params: b.RequestParams, result: b.Result}
	b.failure = Object(Need("code", p.Integer), Need("message", p.Text)).Under(responseShape)
	b.addLifecycle()
	b.addFeatures()
	b.addQuestions()
	b.addNotifications()
	for _, add := range checks.grammar {
		add(b)
	}
	return b.grammar
}

// Add describes a method. defined says whether the revision has it. capability is the dotted path of what its
// receiver or, for a notification, its sender must have declared, if anything. A notification has no result.
func (b Builder) Add(name string, defined bool, senders Sides, capability string, params, result *Shape) {
	m := &method{senders: senders, params: params, result: result}
	if !defined {
		m.senders = 0
	}
	if capability != "" {
		m.capability = strings.Split(capability, ".")
	}
	b.methods[name] = m
}

func (b Builder) addLifecycle() {
	server := b.Result.With(Need("capabilities", b.serverCapabilities()), May("instructions", b.Text))
	b.Add(protocol.Initialize, !b.modern, ByClient, "",
		b.RequestParams.With(
			Need("protocolVersion", b.Text.formatted(checkOfferedRevision)), Need("capabilities", b.clientCapabilities()), Need("clientInfo", b.implementation())),
		server.With(Need("protocolVersion", b.Text.formatted(checkAgreedRevision)), Need("serverInfo", b.implementation())))
	b.Add(protocol.Discover, b.modern, ByClient, "", b.RequestParams, server.With(Need("supportedVersions", b.Texts)).With(b.cacheHints()...))
	b.Add(protocol.Ping, !b.modern, ByEither, "", b.RequestParams, b.Result)
	b.Add(protocol.SetLogLevel, !b.modern, ByClient, "logging", b.RequestParams.With(Need("level", b.level)), b.Result)
	b.Add(protocol.Listen, b.modern, ByClient, "", b.RequestParams.With(b.subscriptionFilter()), b.Result)

	data := func(rule *session.Rule, members ...Member) *Shape {
		return Object(Need("data", Object(members...))).Under(rule)
	}
	b.errorData = map[int64]*Shape{}
	if b.modern {
		b.errorData[protocol.CodeUnsupportedRevision] = data(errorDataMissing, Need("supported", b.Texts), Need("requested", b.Text))
		b.errorData[protocol.CodeMissingCapability] = data(errorDataMissing, Need("requiredCapabilities", b.Table))
	} else if b.v1125 {
		b.errorData[protocol.CodeURLElicitation] = data(elicitURLParams, Need("elicitations", ArrayOf(b.urlElicitation(Object(Need("mode", OneOf("url")))))))
	}
}

// Paged returns the params and result of a list whose entries are in that member.
func (b Builder) Paged(member string, entries *Shape) (params, result *Shape) {
	return b.RequestParams.With(May("cursor", b.Text)), b.Result.With(Need(member, entries), May("nextCursor", b.Text))
}

// mayBeTask is the member with which a caller asks for a task.
func (b Builder) mayBeTask() Member {
	return May("task", Object(May("ttl", b.Integer))).When(b.coreTasks)
}

func (b Builder) addFeatures() {
	// Entries are walked one by one, so that their findings name them.
	b.entries = [...]*Shape{protocol.Tools: b.tool(), protocol.Resources: b.resource(), protocol.Templates: b.template(), protocol.Prompts: b.prompt()}
	for kind := range protocol.ListKinds {
		params, result := b.Paged(kind.Member(), of(anArray))
		b.Add(kind.Method(), true, ByClient, kind.Capability(), params, result.With(b.cacheHints()...))
	}

	retried := b.RequestParams.With(May("requestState", b.Text).When(b.modern), May("inputResponses", MapOf(b.Table)).When(b.modern))
	b.Add(protocol.CallTool, true, ByClient, "tools",
		retried.With(Need("name", b.Text), May("arguments", b.Table), b.mayBeTask()), b.Result.With(b.toolOutcome()...))
	b.Add(protocol.GetPrompt, true, ByClient, "prompts",
		retried.With(Need("name", b.Text), May("arguments", MapOf(b.Text))),
		b.Result.With(Need("messages", ArrayOf(Object(Need("role", b.role), Need("content", b.content())))), May("description", b.Text)))
	b.Add(protocol.ReadResource, true, ByClient, "resources",
		retried.With(Need("uri", b.Text)), b.Result.With(Need("contents", ArrayOf(b.contents()))).With(b.cacheHints()...))
	b.Add(protocol.Subscribe, !b.modern, ByClient, "resources.subscribe", b.RequestParams.With(Need("uri", b.Text)), b.Result)
	b.Add(protocol.Unsubscribe, !b.modern, ByClient, "resources.subscribe", b.RequestParams.With(Need("uri", b.Text)), b.Result)

	completions := ""
	if b.v0326 {
		completions = "completions"
	}
	reference := union("type", nil,
		May("ref/prompt", Object(Need("name", b.Text), May("title", b.Text).When(b.v0618))), May("ref/resource", Object(Need("uri", b.Text))))
	b.Add(protocol.Complete, true, ByClient, completions,
		b.RequestParams.With(
			Need("ref", reference), Need("argument", Object(Need("name", b.Text), Need("value", b.Text))),
			May("context", Object(May("arguments", MapOf(b.Text)))).When(b.v0618)),
		b.Result.With(Need("completion", Object(
			Need("values", b.Texts.And(checkCompletions)), May("total", b.Integer), May("hasMore", b.Flag)))))
}

func (b Builder) addQuestions() {
	base, bare := b.RequestParams.With(b.mayBeTask()), Object(May("_meta", b.meta))
	if b.modern {
		base = Object()
	}
	sampling, elicitation := b.samplingParams(base), b.elicitParams(base)
	root := Object(Need("uri", b.Text.And(checkRoot)), May("name", b.Text), May("_meta", b.meta).When(b.v0618))
	b.answers = map[string]*Shape{
		protocol.CreateMessage: b.samplingMessage().With(Need("model", b.Text), May("stopReason", b.Text), May("_meta", b.meta).When(!b.v1125)),
		protocol.Elicit:        bare.With(b.elicitOutcome()...),
		protocol.ListRoots:     bare.With(Need("roots", ArrayOf(root))),
	}
	// What these need is on the session's Question.
	b.Add(protocol.CreateMessage, !b.modern, ByServer, "", sampling, b.answers[protocol.CreateMessage])
	b.Add(protocol.Elicit, b.v0618 && !b.modern, ByServer, "", elicitation, b.answers[protocol.Elicit])
	b.Add(protocol.ListRoots, !b.modern, ByServer, "", b.RequestParams, b.answers[protocol.ListRoots])

	b.question = union("method", mrtrShape,
		May(protocol.Elicit, Object(Need("params", elicitation))),
		May(protocol.CreateMessage, Object(Need("params", sampling))),
		May(protocol.ListRoots, Object(May("params", bare))))
	b.inputRequired = b.Result.With(May("inputRequests", b.Table), May("requestState", b.Text), b.StrayContent()).And(checkInputRequired)
}

// SetCreatedTask gives the shape of a result that creates a task.
func (b Builder) SetCreatedTask(result *Shape) { b.createdTask = result }

// StrayContent is a member that flags "content" in a result that is not a tool's.
func (b Builder) StrayContent() Member {
	return May("content", of(anything).And(flagStrayContent))
}

func (b Builder) addNotifications() {
	reporters := ByEither
	if b.modern {
		reporters = ByServer
	}
	b.Add(protocol.Initialized, !b.modern, ByClient, "", b.NotificationParams, nil)
	b.Add(protocol.Cancelled, true, ByEither, "", b.NotificationParams.With(Member{"requestId", b.id, !b.coreTasks}, May("reason", b.Text)), nil)
	b.Add(protocol.Progress, true, reporters, "", b.NotificationParams.With(
		Need("progressToken", b.id.Under(progressToken)), Need("progress", b.Number), May("total", b.Number), May("message", b.Text).When(b.v0326)), nil)
	b.Add(protocol.LogMessage, true, ByServer, "logging", b.NotificationParams.With(Need("level", b.level), Need("data", of(anything)), May("logger", b.Text)), nil)
	b.Add(protocol.ToolsChanged, true, ByServer, "tools.listChanged", b.NotificationParams, nil)
	b.Add(protocol.PromptsChanged, true, ByServer, "prompts.listChanged", b.NotificationParams, nil)
	b.Add(protocol.ResourcesChanged, true, ByServer, "resources.listChanged", b.NotificationParams, nil)
	b.Add(protocol.ResourceUpdated, true, ByServer, "resources.subscribe", b.NotificationParams.With(Need("uri", b.uri)), nil)
	b.Add(protocol.RootsChanged, !b.modern, ByClient, "roots.listChanged", b.NotificationParams, nil)
	b.Add(protocol.ListenAcknowledged, b.modern, ByServer, "", b.NotificationParams.With(b.subscriptionFilter()), nil)
	b.Add(protocol.ElicitationComplete, b.coreTasks, ByServer, "", b.NotificationParams.With(Need("elicitationId", b.Text)), nil)
}
