package demo

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/serve"
)

// request is one request of the client's, with all that differs between revisions behind its methods.
type request struct {
	ctx    context.Context
	server *server
	peer   *peer
	send   serve.Sender
	id     protocol.ID
	method string
	params protocol.JSON

	revision     protocol.Revision
	capabilities protocol.JSON // the client's
	task         *task         // set where the work runs as a task
	afterReply   func()
}

// respond returns the response, or nil if the request was interrupted.
func (r *request) respond() protocol.JSON {
	result, err := r.dispatch()
	if more, ok := errors.AsType[*inputRequired](err); ok {
		result, err = more.result, nil
	}
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return protocol.NewError(r.id, failure)
	}
	if err != nil {
		return nil
	}
	if r.revision.Modern() {
		result = withMeta(completed(result), protocol.MetaServerInfo, r.identity())
	}
	return protocol.NewResult(r.id, result)
}

// completed gives a result the resultType "complete", unless it has another.
func completed(result protocol.JSON) protocol.JSON {
	return protocol.JSON(`{"resultType":"complete"}`).Merge(result)
}

func (r *request) dispatch() (protocol.JSON, error) {
	if err := r.settleRevision(); err != nil {
		return nil, err
	}
	handle := r.handler()
	if handle == nil {
		return nil, &protocol.Error{Code: protocol.CodeMethodNotFound, Message: "Method not found: " + r.method}
	}
	if r.revision == "" && r.method != protocol.Initialize && r.method != protocol.Ping {
		if r.server.speaks(protocol.Latest) {
			return nil, invalidParams("Send initialize first, or name a protocol version in _meta")
		}
		return nil, &protocol.Error{Code: protocol.CodeInvalidRequest, Message: "Send initialize first"}
	}
	return handle()
}

func (r *request) settleRevision() error {
	if !r.server.isModern(r.params) {
		r.revision, r.capabilities = r.peer.session()
		return nil
	}
	if r.method == protocol.Initialize {
		return r.server.unsupported(r.params.Get("protocolVersion").Text())
	}
	named := r.params.Get("_meta", protocol.MetaRevision)
	r.capabilities = r.params.Get("_meta", protocol.MetaCapabilities)
	switch {
	case named.IsString() && !named.Is(string(protocol.Latest)):
		return r.server.unsupported(named.Text())
	case !named.IsString() || !r.capabilities.IsObject():
		return invalidParams("_meta needs %s and %s", protocol.MetaRevision, protocol.MetaCapabilities)
	}
	if level := r.params.Get("_meta", protocol.MetaLogLevel); level != nil && protocol.ParseLevel(level.Text()) == 0 {
		return invalidParams("Unknown log level %s", level)
	}
	r.revision = protocol.Latest
	return nil
}

// handler returns what serves the method, or nil if the revision has no such method.
func (r *request) handler() func() (protocol.JSON, error) {
	modern, coreTasks := r.revision.Modern(), r.revision == protocol.Rev20251125
	method := map[string]struct {
		exists bool
		handle func() (protocol.JSON, error)
	}{
		protocol.Initialize:    {!modern, r.initialize},
		protocol.Ping:          {!modern, func() (protocol.JSON, error) { return protocol.Object(), nil }},
		protocol.SetLogLevel:   {!modern, r.setLogLevel},
		protocol.Subscribe:     {!modern, r.subscribe},
		protocol.Unsubscribe:   {!modern, r.subscribe},
		protocol.Discover:      {modern, r.discover},
		protocol.Listen:        {modern, r.listen},
		protocol.ListTools:     {true, r.listTools},
		protocol.CallTool:      {true, r.callTool},
		protocol.ListResources: {true, r.listResources},
		protocol.ListTemplates: {true, r.listTemplates},
		protocol.ReadResource:  {true, r.readResource},
		protocol.ListPrompts:   {true, r.listPrompts},
		protocol.GetPrompt:     {true, r.getPrompt},
		protocol.Complete:      {true, r.complete},
		protocol.GetTask:       {modern || coreTasks, r.getTask},
		protocol.CancelTask:    {modern || coreTasks, r.cancelTask},
		protocol.UpdateTask:    {modern, r.updateTask},
		protocol.TaskResult:    {coreTasks, r.taskResult},
		protocol.ListTasks:     {coreTasks, r.listTasks},
	}[r.method]
	if !method.exists {
		return nil
	}
	return method.handle
}

// fit leaves out of a definition or a result the members that the revision lacks.
func (r *request) fit(object protocol.JSON) protocol.JSON {
	for name, exists := range map[string]bool{
		"annotations":       r.revision >= protocol.Rev20250326,
		"title":             r.revision >= protocol.Rev20250618,
		"outputSchema":      r.revision >= protocol.Rev20250618,
		"structuredContent": r.revision >= protocol.Rev20250618,
		"icons":             r.revision >= protocol.Rev20251125,
		"execution":         r.revision == protocol.Rev20251125,
	} {
		if !exists {
			object = object.Without(name)
		}
	}
	return object
}

// staticTTL is how long a client may keep what seldom changes.
const staticTTL = 5 * time.Minute

func (r *request) cacheable(result protocol.JSON, ttl time.Duration) protocol.JSON {
	if !r.revision.Modern() {
		return result
	}
	return result.With("ttlMs", protocol.Int(ttl.Milliseconds())).With("cacheScope", quote("public"))
}

const (
	pageSize     = 10
	cursorPrefix = "from-"
)

// page returns the page of a list that the request's cursor names.
func (r *request) page(name string, entries []protocol.JSON) (protocol.JSON, error) {
	start := 0
	if cursor := r.params.Get("cursor"); cursor.Exists() {
		offset, prefixed := strings.CutPrefix(cursor.Text(), cursorPrefix)
		var err error
		start, err = strconv.Atoi(offset)
		if !prefixed || err != nil || start < 0 || start > len(entries) {
			return nil, invalidParams("Unknown cursor %s", cursor)
		}
	}
	end := min(start+pageSize, len(entries))
	var fitted []protocol.JSON
	for _, entry := range entries[start:end] {
		fitted = append(fitted, r.fit(entry))
	}
	return r.cacheable(protocol.Object(
		protocol.M(name, protocol.Array(fitted...)),
		protocol.M("nextCursor", protocol.When(end < len(entries), quote(cursorPrefix+strconv.Itoa(end)))),
	), staticTTL), nil
}

// notify sends a notification that belongs to this request, unless the request is over.
func (r *request) notify(method string, params protocol.JSON) {
	if r.ctx.Err() != nil || r.task != nil && r.revision.Modern() {
		return
	}
	if r.task != nil {
		params = r.task.tag(params)
	}
	r.send(protocol.NewNotification(method, params))
}

func (r *request) setLogLevel() (protocol.JSON, error) {
	level := protocol.ParseLevel(r.params.Get("level").Text())
	if level == 0 {
		return nil, invalidParams("Unknown log level %s", r.params.Get("level"))
	}
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	r.peer.logLevel = level
	return protocol.Object(), nil
}

func (r *request) log(level protocol.Level, data protocol.JSON) {
	r.peer.mu.Lock()
	floor := r.peer.logLevel
	r.peer.mu.Unlock()
	if r.revision.Modern() {
		floor = protocol.ParseLevel(r.params.Get("_meta", protocol.MetaLogLevel).Text())
	}
	if floor != 0 && level >= floor {
		r.notify(protocol.LogMessage, fill(`{"level":%s,"logger":"orders","data":%s}`, quote(level.String()), data))
	}
}

func (r *request) progress(done, total int, message string) {
	if r.task != nil {
		r.task.report(message)
	}
	if token := r.params.Get("_meta", protocol.MetaProgressToken); token.Exists() {
		r.notify(protocol.Progress, fill(`{"progressToken":%s,"progress":%s,"total":%s}`, token, number(done), number(total)).
			With("message", protocol.When(r.revision >= protocol.Rev20250326, quote(message))))
	}
}

// wait passes the time, or fails if the request is cancelled first.
func (r *request) wait(duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// subscribe serves both resources/subscribe and resources/unsubscribe.
func (r *request) subscribe() (protocol.JSON, error) {
	uri := r.params.Get("uri").Text()
	if _, err := r.contents(uri); err != nil && r.method == protocol.Subscribe {
		return nil, err
	}
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	r.peer.subscribed[uri] = r.method == protocol.Subscribe
	return protocol.Object(), nil
}

func (r *request) listen() (protocol.JSON, error) {
	filter := r.params.Get("notifications")
	if !filter.IsObject() {
		return nil, invalidParams("notifications is missing")
	}
	tools, uris, taskIDs := filter.Get("toolsListChanged"), filter.Get("resourceSubscriptions"), filter.Get("taskIds")
	if taskIDs != nil {
		if err := r.require(tasksCapability()); err != nil {
			return nil, err
		}
	}
	notify := func(method string, params protocol.JSON) {
		r.notify(method, withMeta(params, protocol.MetaSubscriptionID, r.id.JSON()))
	}

	// Changes are watched for before the acknowledgement, and passed on after it.
	var acknowledged sync.WaitGroup
	acknowledged.Add(1)
	r.server.watch(r.ctx, func(method string, params protocol.JSON) {
		acknowledged.Wait()
		if method == protocol.ToolsChanged && tools.Bool() ||
			method == protocol.ResourceUpdated && slices.Contains(uris.Texts(), params.Get("uri").Text()) ||
			method == protocol.TaskChanged && slices.Contains(taskIDs.Texts(), params.Get("taskId").Text()) {
			notify(method, params)
		}
	})
	notify(protocol.ListenAcknowledged, fill(`{"notifications":%s}`, protocol.Object(
		protocol.M("toolsListChanged", protocol.When(tools.Bool(), tools)),
		protocol.M("resourceSubscriptions", uris),
		protocol.M("taskIds", taskIDs))))
	acknowledged.Done()
	<-r.ctx.Done()
	return nil, r.ctx.Err()
}
