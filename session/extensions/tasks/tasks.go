// Package tasks registers tasks as a protocol extension: the capability, the
// methods and the rules. 2025-11-25 had tasks in its core, and is covered too.
//
// Since any call may become a task, following one is part of the fold in
// package session, and polling it part of package client.
package tasks

import (
	"mcploupe/protocol"
	"mcploupe/session"
)

// Extension is declared unless the user turns it off.
var Extension = protocol.RegisterExtension(protocol.Extension{ID: protocol.TasksExtension, Name: "tasks", Legacy: legacyCapability})

// legacyCapability offers to host a task for each kind of question that the client declares.
func legacyCapability(revision protocol.Revision, core protocol.JSON) protocol.JSON {
	hosts := func(capability, request string) protocol.Member {
		return protocol.M(capability, protocol.When(core.Get(capability) != nil, protocol.Object(protocol.M(request, protocol.Object()))))
	}
	return protocol.When(revision == v251125, protocol.Object(
		protocol.M("list", protocol.Object()),
		protocol.M("cancel", protocol.Object()),
		protocol.M("requests", protocol.Object(hosts("sampling", "createMessage"), hosts("elicitation", "create"))),
	))
}

// Offer is what a server offers of tasks.
type Offer struct {
	// Declared means that it has tasks at all, and List and Cancel that it takes those requests.
	Declared, List, Cancel bool
	// ServerChooses means that it may turn any tool call into a task, and CallerChooses that a call may ask to be one.
	ServerChooses, CallerChooses bool
}

// OfferOf reads a server's capabilities in a revision.
func OfferOf(revision protocol.Revision, server session.Peer) Offer {
	if revision.Modern() {
		declared := server.Has("extensions", Extension.ID)
		return Offer{Declared: declared, Cancel: true, ServerChooses: declared}
	}
	return Offer{
		Declared: server.Has("tasks"), List: server.Has("tasks", "list"), Cancel: server.Has("tasks", "cancel"),
		CallerChooses: revision == v251125 && server.Has("tasks", "requests", "tools", "call"),
	}
}
