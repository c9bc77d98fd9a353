package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"

	"mcploupe/protocol"
)

func (s server) serveHTTP() {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /", s.post)
	fmt.Println(httptest.NewServer(routes).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func (s server) post(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a body that is cut short is no request
	request := protocol.Parse(body)
	if request.Type != protocol.Request {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	parts, mediaType := s.answer(request), "application/json"
	if s.settings["sse"] != 0 {
		parts, mediaType = append(append([][]byte{[]byte("data: ")}, parts...), []byte("\n")), "text/event-stream"
	}
	w.Header().Set("Content-Type", mediaType)
	for _, part := range parts {
		_, _ = w.Write(part) // the client may have left
	}
}
