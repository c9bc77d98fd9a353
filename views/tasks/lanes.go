package tasks

import (
	"cmp"
	"slices"

	"mcploupe/session"
)

// lane is a column of the board.
type lane int

const (
	working lane = iota
	needsInput
	ended
	laneCount
)

func laneOf(status session.TaskStatus) lane {
	switch {
	case status.Ended():
		return ended
	case status == session.TaskInputRequired:
		return needsInput
	}
	return working
}

// lanes sorts a session's tasks by status. Its work follows the transitions, not the tasks or their polls.
type lanes struct {
	of *session.State
	// seen counts the state's TaskMoves that have been taken in.
	seen, arrivals int
	// cards holds each lane's tasks in order of arrival. They are shown newest first.
	cards  [laneCount][]card
	places map[*session.Task]place
	// latest is the time of the newest transition.
	latest session.Instant
}

type card struct {
	task    *session.Task
	arrival int
}

type place struct {
	lane    lane
	arrival int
}

// update takes in the new transitions. Another state, such as a rewound one, is sorted afresh.
func (l *lanes) update(state *session.State) {
	if l.of != state {
		*l = lanes{of: state, seen: len(state.TaskMoves), places: map[*session.Task]place{}}
		byAge := func(a, b *session.Task) int { return cmp.Compare(a.Latest().Seq, b.Latest().Seq) }
		for _, task := range slices.SortedStableFunc(slices.Values(state.Tasks), byAge) {
			if len(task.Transitions) > 0 {
				l.put(task)
			}
		}
	}
	for ; l.seen < len(state.TaskMoves); l.seen++ {
		l.put(state.TaskMoves[l.seen])
	}
}

func (l *lanes) put(task *session.Task) {
	l.latest = max(l.latest, task.Latest().At)
	to := laneOf(task.Status)
	if from, placed := l.places[task]; placed && from.lane == to {
		return
	} else if placed {
		at := l.offset(from)
		l.cards[from.lane] = slices.Delete(l.cards[from.lane], at, at+1)
	}
	l.arrivals++
	l.cards[to], l.places[task] = append(l.cards[to], card{task, l.arrivals}), place{to, l.arrivals}
}

func (l *lanes) offset(p place) int {
	at, _ := slices.BinarySearchFunc(l.cards[p.lane], p.arrival, func(c card, arrival int) int { return cmp.Compare(c.arrival, arrival) })
	return at
}

// taskList is one lane, or several end to end, as a list.
type taskList struct {
	*lanes
	order []lane
}

func (l *lanes) only(which lane) taskList { return taskList{l, []lane{which}} }

// all puts what needs the user first.
func (l *lanes) all() taskList { return taskList{l, []lane{needsInput, working, ended}} }

func (r taskList) len() (count int) {
	for _, which := range r.order {
		count += len(r.cards[which])
	}
	return count
}

// at returns the task in a row, or nil.
func (r taskList) at(row int) *session.Task {
	for _, which := range r.order {
		if cards := r.cards[which]; row >= 0 && row < len(cards) {
			return cards[len(cards)-1-row].task
		}
		row -= len(r.cards[which])
	}
	return nil
}

// rowOf returns a task's row, or -1.
func (r taskList) rowOf(task *session.Task) (row int) {
	p, placed := r.places[task]
	for _, which := range r.order {
		row += len(r.cards[which])
		if placed && which == p.lane {
			return row - 1 - r.offset(p)
		}
	}
	return -1
}
