package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

// Server serves a site to whoever has its URL.
type Server struct {
	site  *Site
	token string
	name  string // the host that it was told to listen on
}

// NewServer returns a server with a fresh token. name is the host that it listens on, as the user gave it.
func NewServer(site *Site, name string) *Server { return &Server{site, rand.Text(), name} }

// URL returns the address of the page, with its token, for a listener's address.
func (s *Server) URL(listening *net.TCPAddr) string {
	host := *listening
	if host.IP.IsUnspecified() {
		host.IP = net.IPv4(127, 0, 0, 1)
	}
	address := "http://" + host.String() + "/" + s.token + "/"
	if s.site.comparison != nil {
		address += "#view=compare"
	}
	return address
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")

	token, route, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	question, isQuestion := strings.CutPrefix(route, "ask/")
	switch origin := r.Header.Get("Origin"); {
	case !s.isOwnHost(r) || origin != "" && origin != "http://"+r.Host:
		http.Error(w, "hotlens answers only to its own address; open the URL that it printed", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "this URL lacks the token of this run of hotlens; open the URL that it printed", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the page only reads", http.StatusMethodNotAllowed)
	case !hasSlash:
		http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
	case route == "":
		header.Set("Content-Type", "text/html; charset=utf-8")
		_ = writePage(w, nil) // fails only if the browser has gone
	case isQuestion:
		s.serveAnswer(r.Context(), w, question, r.URL.Query())
	default:
		http.NotFound(w, r)
	}
}

// isOwnHost stops DNS rebinding, in which a foreign page reaches this port under a name of its own.
// Any port will do, since a tunnel may change it.
func (s *Server) isOwnHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	address, err := netip.ParseAddr(host)
	if err != nil {
		return host != "" && (strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.name))
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return address.IsLoopback() || local != nil && local.IP.Equal(address.AsSlice())
}

func (s *Server) serveAnswer(ctx context.Context, w http.ResponseWriter, question string, parameters url.Values) {
	answer, err := s.site.answer(ctx, question, parameters)
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = structured.Write(w, answer) // likewise
	case errors.Is(err, errNoSuchQuestion):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.As(err, new(requestError)):
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	}
}
