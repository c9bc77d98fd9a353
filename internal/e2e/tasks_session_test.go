package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcploupe/protocol"
)

// sessionServer speaks 2025-11-25 over HTTP, and knows a task only in the session that started it.
type sessionServer struct {
	t   *testing.T
	URL string

	mu sync.Mutex
	// sessions holds the status of each task of each open session.
	sessions map[string]map[string]string
	usedIDs  map[string]bool
	numbers  int
	// unknown is the status for a session that it does not have, and outage one for every request.
	unknown, outage int
	// pushed is a request for the next GET stream, and answers counts the responses that have come.
	pushed  string
	answers int
}

func newSessionServer(t *testing.T) *sessionServer {
	s := &sessionServer{t: t, sessions: map[string]map[string]string{}, usedIDs: map[string]bool{}, unknown: http.StatusNotFound}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/mcp"
	return s
}

func (s *sessionServer) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *sessionServer) expectSessions(want int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) != want {
		s.t.Fatalf("the open sessions are %v, want %d", s.sessions, want)
	}
}

func (s *sessionServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request, session := protocol.Parse(body), r.Header.Get(protocol.HeaderSession)
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.Method.Is(protocol.Initialize) && s.outage == 0 {
		s.numbers++
		session = fmt.Sprint("CANARY-session-", s.numbers)
		s.sessions[session] = map[string]string{}
		w.Header().Set(protocol.HeaderSession, session)
		w.Header().Set("Set-Cookie", "node=CANARY-node")
	} else if session != "" && r.Header.Get("Cookie") != "node=CANARY-node" {
		s.t.Errorf("a request of %s lacks the cookie that leads to it", session)
	}
	switch {
	case s.outage != 0:
		w.WriteHeader(s.outage)
	case session == "":
		w.WriteHeader(http.StatusBadRequest)
	case s.sessions[session] == nil:
		w.WriteHeader(s.unknown)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":"no such session"}}`, request.ID)
	case r.Method == http.MethodDelete:
		delete(s.sessions, session)
	case r.Method == http.MethodGet && s.pushed != "":
		sendEvents(w, "data: "+s.pushed+"\n\n")
		s.pushed = ""
	case r.Method == http.MethodGet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case request.Type == protocol.Response:
		s.answers++
		w.WriteHeader(http.StatusAccepted)
	case request.Type != protocol.Request:
		w.WriteHeader(http.StatusAccepted)
	case s.usedIDs[session+" "+string(request.ID)]:
		s.t.Errorf("the id %s is used twice in a session", request.ID)
	default:
		s.usedIDs[session+" "+string(request.ID)] = true
		answerJSON(w, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, request.ID, s.answer(request, s.sessions[session])))
	}
}

func (s *sessionServer) answer(request protocol.Message, tasks map[string]string) string {
	describe := func(id string) string { return strings.Replace(taskJSON(tasks[id]), "t1", id, 1) }
	id := request.Params.Get("taskId").Text()
	if id != "" && tasks[id] == "" {
		return `"error":{"code":-32602,"message":"no such task"}`
	}
	switch request.Method.Text() {
	case protocol.Initialize:
		return `"result":{"protocolVersion":"2025-11-25","serverInfo":{"name":"worker","version":"1"},` +
			`"capabilities":{"tools":{},"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}}`
	case protocol.ListTools:
		return `"result":{"tools":[{"name":"job","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}]}`
	case protocol.CallTool:
		s.numbers++
		id = fmt.Sprint("job-", s.numbers)
		tasks[id] = request.Params.Get("arguments", "status").Text()
		return `"result":{"task":` + strings.Replace(taskJSON("working"), "t1", id, 1) + `}`
	case protocol.CancelTask:
		tasks[id] = "cancelled"
		return `"result":` + describe(id)
	case protocol.GetTask:
		return `"result":` + describe(id)
	case protocol.TaskResult:
		return `"result":{"content":[{"type":"text","text":"result of ` + id + `"}],"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"` + id + `"}}}`
	case protocol.ListTasks:
		var listed []string
		for id := range tasks {
			listed = append(listed, describe(id))
		}
		return `"result":{"tasks":[` + strings.Join(listed, ",") + `]}`
	}
	return `"result":{}`
}

// detachJob starts a task that has the status from its first poll on.
func (u *user) detachJob(s *sessionServer, status string, flags ...string) string {
	u.t.Helper()
	return strings.TrimSpace(u.Run(slices.Concat([]string{"call", "job", "--detach", "--arg", "status=" + status, s.URL}, flags)...).Exits(0).Stdout)
}

func (u *user) keptSessions() []string {
	paths, _ := filepath.Glob(filepath.Join(u.State, "sessions", "*", "*.json"))
	return paths
}

func TestASessionStaysOpenAsLongAsADetachedTaskNeedsIt(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), newSessionServer(t)
	done, running := u.detachJob(server, "completed"), u.detachJob(server, "working")
	other := u.detachJob(server, "working", "-H", "X-Tenant: other")
	u.Run("list", "tools", server.URL).Exits(0)
	server.expectSessions(2)
	for _, path := range u.keptSessions() {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}

	u.Run("tasks", "list", server.URL).Exits(0).Prints(done+"\tcompleted", running+"\tworking", other+"\tworking")
	u.Run("tasks", "get", done, server.URL).Exits(0).Prints("completed")
	if waited := u.Run("tasks", "wait", done, server.URL).Exits(0).Prints("result of " + done); strings.Contains(waited.Stderr, "finding") {
		t.Errorf("a resumed session has findings: %s", waited)
	}
	server.expectSessions(2)
	u.Run("tasks", "cancel", running, server.URL).Exits(0)
	u.Run("tasks", "cancel", other, server.URL).Exits(0)
	server.expectSessions(0)
	if left := u.keptSessions(); left != nil {
		t.Errorf("%v are left", left)
	}
}

func TestAKeptSessionIsForgottenOnlyWhenTheServerHasDroppedIt(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		u, server := newUser(t), newSessionServer(t)
		id := u.detachJob(server, "working")
		for _, outage := range []int{status, http.StatusServiceUnavailable, http.StatusForbidden} {
			server.change(func() { server.outage = outage })
			u.Run("tasks", "get", id, server.URL).Exits(3)
		}
		server.change(func() { server.outage, server.unknown = 0, status })
		u.Run("tasks", "get", id, server.URL).Exits(0).Prints("working")

		server.change(func() { clear(server.sessions) })
		u.Run("tasks", "get", id, server.URL).Exits(1).Says("no longer has the session that was kept for 1 task")
		if left := u.keptSessions(); left != nil {
			t.Errorf("after %d, %v are left", status, left)
		}
	}
}

func TestListingEndsTheSessionOfAnExpiredTask(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), newSessionServer(t)
	u.detachJob(server, "")
	server.change(func() { clear(server.sessions["CANARY-session-1"]) })
	u.Run("tasks", "list", "--json", server.URL).Exits(0).Prints(`{"tasks":[]}`)
	server.expectSessions(0)
}

func TestASessionThatCannotBeStoredIsNotSaidToBeKept(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), newSessionServer(t)
	u.WriteFile(filepath.Join(u.State, "sessions"), "in the way")
	detached := u.Run("call", "job", "--detach", "--arg", "status=working", server.URL).Exits(0).Says("could not be stored")
	holdsNone(t, "stderr", detached.Stderr, "stays open")
	server.expectSessions(1)
}

func TestTheInspectorResumesTheSessionOfItsRememberedTasks(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), newSessionServer(t)
	first, _ := u.detachJob(server, "working"), u.detachJob(server, "working")
	u.detachJob(server, "working", "--without", "sampling")
	s := u.OpenSized(160, 45, server.URL).WaitFor("worker", "2 tasks", "1 task in other sessions").Press("5").WaitFor("Working 2", "Ended 0")
	s.Press("q").WaitFor("go on running").Press("y").WaitExit()
	server.expectSessions(2)

	s = u.OpenSized(160, 45, server.URL).WaitFor("2 tasks").Press("5").WaitFor("Working 2")
	u.Run("tasks", "cancel", first, server.URL).Exits(0)
	s.WaitFor("Ended 1").Press("q").WaitFor("go on running").Press("c").WaitExit()
	server.expectSessions(1)
}

func TestACommandLeavesTheQuestionOfAnotherTaskAlone(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), newSessionServer(t)
	mine, other := u.detachJob(server, "working"), u.detachJob(server, "working")
	server.change(func() {
		server.pushed = `{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"Sure?",` +
			`"requestedSchema":{"type":"object","properties":{"sure":{"type":"boolean"}}},"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"` + other + `"}}}}`
	})
	u.Run("tasks", "get", mine, server.URL).Exits(0)
	waiting := u.Start("tasks", "wait", mine, "--input-json", `{"sure":true}`, server.URL)
	waiting.Stderr.WaitFor("another task of this session is left unanswered")
	u.Run("tasks", "cancel", mine, server.URL).Exits(0)
	waiting.Wait().Exits(1).Says("cancelled")
	server.change(func() {
		if server.answers > 0 {
			t.Error("the question was answered")
		}
	})
}
