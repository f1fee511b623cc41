package structured

// EventList is the document of `hotlens list`.
type EventList struct {
	Envelope
	Events []ListedEvent `json:"events"`
}

// ListedEvent is an event that can be recorded.
type ListedEvent struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}
