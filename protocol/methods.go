package protocol

import "strings"

// Request methods.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Listen        = "subscriptions/listen"
	Complete      = "completion/complete"
	SetLogLevel   = "logging/setLevel"
	Elicit        = "elicitation/create"
	CreateMessage = "sampling/createMessage"
	ListRoots     = "roots/list"
	GetTask       = "tasks/get"
	TaskResult    = "tasks/result"
	ListTasks     = "tasks/list"
	CancelTask    = "tasks/cancel"
	UpdateTask    = "tasks/update"
)

// Notification methods.
const (
	Initialized         = "notifications/initialized"
	Cancelled           = "notifications/cancelled"
	Progress            = "notifications/progress"
	LogMessage          = "notifications/message"
	ToolsChanged        = "notifications/tools/list_changed"
	PromptsChanged      = "notifications/prompts/list_changed"
	ResourcesChanged    = "notifications/resources/list_changed"
	ResourceUpdated     = "notifications/resources/updated"
	RootsChanged        = "notifications/roots/list_changed"
	ListenAcknowledged  = "notifications/subscriptions/acknowledged"
	ElicitationComplete = "notifications/elicitation/complete"
	TaskStatusChanged   = "notifications/tasks/status"
	TaskChanged         = "notifications/tasks"
)

// Keys of _meta.
const (
	MetaRevision       = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities   = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo     = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo     = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel       = "io.modelcontextprotocol/logLevel"
	MetaSubscriptionID = "io.modelcontextprotocol/subscriptionId"
	MetaRelatedTask    = "io.modelcontextprotocol/related-task"
	MetaProgressToken  = "progressToken"
)

// TasksExtension identifies tasks among the extensions of 2026-07-28.
const TasksExtension = "io.modelcontextprotocol/tasks"

// isProtocolMethod tells an MCP method from the likes of "GET" in a log line.
func isProtocolMethod(method string) bool {
	return method == Initialize || method == Ping || strings.Index(method, "/") > 0
}

// Subject returns what a request is about: the tool, prompt, resource or task that it names.
func Subject(method string, params JSON) JSON {
	switch method {
	case CallTool, GetPrompt:
		return params.Get("name")
	case ReadResource, Subscribe, Unsubscribe, ResourceUpdated:
		return params.Get("uri")
	case GetTask, TaskResult, CancelTask, UpdateTask, TaskStatusChanged, TaskChanged:
		return params.Get("taskId")
	}
	return nil
}

// Level is the severity of a log message. The zero Level means none.
type Level uint8

// The levels, in rising order.
const (
	LevelDebug Level = iota + 1
	LevelInfo
	LevelNotice
	LevelWarning
	LevelError
	LevelCritical
	LevelAlert
	LevelEmergency
)

var levelNames = [...]string{"", "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func (l Level) String() string { return levelNames[l] }

// ParseLevel returns the level of that name, or zero.
func ParseLevel(name string) Level {
	for level, known := range levelNames {
		if known == name {
			return Level(level)
		}
	}
	return 0
}

// OnlyReads reports whether a request is known to change nothing.
func OnlyReads(method string) bool {
	_, lists := ListKindOf(method)
	return lists || method == ReadResource || method == GetPrompt || method == Ping
}

// Repeatable reports whether a request is known to do no harm if it arrives twice.
func Repeatable(method string) bool {
	switch method {
	case Initialize, Discover, Complete, SetLogLevel, Subscribe, Unsubscribe, Listen, GetTask, TaskResult, ListTasks:
		return true
	}
	return OnlyReads(method)
}
