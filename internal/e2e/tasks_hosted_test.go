package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"mcploupe/protocol"
)

// requester is a server of 2025-11-25 whose requests the test makes one by one, as it must to use the ids that come back.
type requester struct {
	t        *testing.T
	url      string
	requests chan protocol.JSON
	replies  chan protocol.Message
	// early holds the replies that came while another was awaited.
	early map[protocol.ID]protocol.Message
	count int
}

func newRequester(t *testing.T) *requester {
	r := &requester{t: t, requests: make(chan protocol.JSON, 16), replies: make(chan protocol.Message, 16), early: map[protocol.ID]protocol.Message{}}
	server := httptest.NewServer(r)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.url = server.URL
	return r
}

func (r *requester) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet {
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case message := <-r.requests:
				fmt.Fprintf(w, "data: %s\n\n", message)
			case <-request.Context().Done():
				return
			}
		}
	}
	body, _ := io.ReadAll(request.Body)
	message := protocol.Parse(body)
	if message.Type == protocol.Request {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(protocol.NewResult(protocol.IDOf(message.ID),
			protocol.JSON(`{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"requester","version":"1"}}`)))
		return
	}
	if w.WriteHeader(http.StatusAccepted); message.Type == protocol.Response {
		r.replies <- message
	}
}

// send makes a request, and returns what waits for its reply.
func (r *requester) send(method, params string) func() protocol.Message {
	r.count++
	id := protocol.ID(fmt.Sprint(r.count))
	r.requests <- protocol.NewRequest(id, method, protocol.JSON(params))
	return func() protocol.Message {
		r.t.Helper()
		for r.early[id].Raw == nil {
			select {
			case reply := <-r.replies:
				r.early[protocol.IDOf(reply.ID)] = reply
			case <-time.After(patience):
				r.t.Fatalf("no reply to %s", method)
			}
		}
		return r.early[id]
	}
}

func TestAServerGetsListsCancelsAndAwaitsTheTasksThatWeHost(t *testing.T) {
	t.Parallel()
	server := newRequester(t)
	s := newUser(t).Open("--protocol", "2025-11-25", server.url).WaitFor("requester").Press("5").WaitFor("They would appear here")
	expect := func(what string, got protocol.JSON, want string) {
		t.Helper()
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", what, got, want)
		}
	}
	create := func(method, params string) (id protocol.JSON, about string) {
		task := server.send(method, params)().Result.Get("task")
		expect("a new task", task.Get("status"), `"working"`)
		return task.Get("taskId"), `{"taskId":` + string(task.Get("taskId")) + `}`
	}

	formID, form := create(protocol.Elicit, `{"message":"Go ahead?","requestedSchema":{"type":"object","properties":{}},"task":{}}`)
	_, sampling := create(protocol.CreateMessage, `{"messages":[{"role":"user","content":{"type":"text","text":"Hello"}}],"maxTokens":9,"task":{"ttl":60000}}`)
	formResult, samplingResult := server.send(protocol.TaskResult, form), server.send(protocol.TaskResult, sampling)
	expect("a poll beside open requests for results", server.send(protocol.GetTask, form)().Result.Get("status"), `"working"`)
	if listed := server.send(protocol.ListTasks, `{}`)().Result.Get("tasks").List(); len(listed) != 2 {
		t.Errorf("listed %s", listed)
	}
	expect("a cancelled task", server.send(protocol.CancelTask, sampling)().Result.Get("status"), `"cancelled"`)
	if samplingResult().Error == nil {
		t.Error("a cancelled task has a result")
	}
	expect("cancelling twice", server.send(protocol.CancelTask, sampling)().Error.Get("code"), "-32602")
	expect("an unknown task", server.send(protocol.GetTask, `{"taskId":"none"}`)().Error.Get("code"), "-32602")

	s.WaitFor("Go ahead?", formReady, "1 question").Press("ctrl+d")
	expect("the answer", formResult().Result.Get("action"), `"decline"`)
	expect("the answer's task", formResult().Result.Get("_meta", protocol.MetaRelatedTask, "taskId"), string(formID))
	expect("a declined form's task", server.send(protocol.GetTask, form)().Result.Get("status"), `"completed"`)
	s.WaitFor("Ended 2", "ours elicitation", "✓ completed", "ours sampling", "■ cancelled")
}
