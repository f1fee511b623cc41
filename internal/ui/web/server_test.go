package web

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/query"
)

// serve returns the page's URL.
func serve(t testing.TB, site *Site) string {
	handler := NewServer(site, "named.test")
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return handler.URL(server.Listener.Addr().(*net.TCPAddr))
}

// fetch sends a request to a test's own server, with pairs of header names and values.
func fetch(t *testing.T, method, address string, headers ...string) (int, string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, address, nil))(t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response := must(http.DefaultClient.Do(request))(t)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(t))
}

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	page := serve(t, newSite(t, openDemo(t), Options{}))
	own := must(url.Parse(page))(t).Host
	for _, c := range []struct {
		header, value string
		served        bool
	}{
		{"Host", own, true}, {"Host", "localhost:9", true}, {"Host", "[::1]:9", true}, {"Host", "named.test:9", true},
		{"Host", "other.example", false}, {"Host", "localhost.other.example", false}, {"Host", "127.0.0.1.other.example", false}, {"Host", "192.0.2.1", false},
		{"Origin", "http://" + own, true}, {"Origin", "http://other.example", false}, {"Origin", "http://127.0.0.1:9", false}, {"Origin", "null", false},
	} {
		for _, route := range []string{"", "ask/functions"} {
			if status, _ := fetch(t, "GET", page+route, c.header, c.value); status != map[bool]int{true: 200, false: 403}[c.served] {
				t.Errorf("%s: %s gets status %d for %q", c.header, c.value, status, route)
			}
		}
	}
}

func TestTheTokenIsRequired(t *testing.T) {
	site := newSite(t, openDemo(t), Options{})
	page, other := must(url.Parse(serve(t, site)))(t), must(url.Parse(serve(t, site)))(t)
	token := strings.Trim(page.Path, "/")
	if len(token) < 26 {
		t.Errorf("the token %q has under 128 bits", token)
	}
	for _, path := range []string{"", "/", "/ask/functions", "//ask/functions", other.Path + "ask/functions", "/" + token[:25] + "/", "/" + token + "x/"} {
		if status, body := fetch(t, "GET", "http://"+page.Host+path); status != http.StatusForbidden || strings.Contains(body, token) {
			t.Errorf("%q gets status %d: %s", path, status, body)
		}
	}
	if status, _ := fetch(t, "GET", "http://"+page.Host+"/"+token); status != http.StatusOK {
		t.Errorf("without its last slash, the URL gets status %d", status)
	}
	if status, _ := fetch(t, "POST", page.String()+"ask/functions"); status != http.StatusMethodNotAllowed {
		t.Errorf("POST gets status %d", status)
	}
}

func TestOnlySourceThatDebugInformationNamesIsServed(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret.c")
	if err := os.WriteFile(secret, []byte("kept to itself"), 0o600); err != nil {
		t.Fatal(err)
	}
	site := newSite(t, twoPhases(t, 1), Options{})
	page, id := serve(t, site), idNamed(t, site, "fill")
	if _, body := fetch(t, "GET", page+"ask/code?fn="+id); !strings.Contains(body, "orders[i].cents = 100") {
		t.Errorf("the function's own source is not served: %s", body)
	}
	routes := []string{secret, "../../../.." + secret, "ask/" + secret, "ask/source?file=" + secret}
	for question := range site.questions() {
		routes = append(routes, "ask/"+question+"?"+url.Values{"fn": {id}, "file": {secret}, "path": {secret}, "name": {secret}}.Encode(), "ask/"+question+"?fn="+secret)
	}
	for _, route := range routes {
		if _, body := fetch(t, "GET", page+route); strings.Contains(body, "kept to itself") {
			t.Errorf("%s serves a file that no binary names", route)
		}
	}
}

// carried returns all that an offline page holds, unpacked.
func carried(t *testing.T, site *Site) string {
	var page, all bytes.Buffer
	if err := site.WriteOffline(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	var answers map[string][]byte
	if err := json.Unmarshal(regexp.MustCompile(`id="answers">(.*?)</script>`).FindSubmatch(page.Bytes())[1], &answers); err != nil {
		t.Fatal(err)
	}
	for _, packed := range answers {
		must(all.ReadFrom(must(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
	}
	return all.String()
}

func TestAnOfflinePageHoldsOnlyWhatWasAskedFor(t *testing.T) {
	recording := twoPhases(t, 300)
	for _, c := range []struct {
		options Options
		text    string
	}{
		{Options{NoSource: true}, "long total = 0"},
		{Options{Filter: query.Filter{TIDs: []int32{7}}}, `"name":"fill"`},
		{Options{Filter: query.Filter{TIDs: []int32{7}}}, `"name":"first"`},
		{Options{Filter: query.Filter{Event: "cycles"}}, `"event":"cpu-clock"`},
	} {
		if !strings.Contains(carried(t, newSite(t, recording, Options{})), c.text) {
			t.Errorf("a whole page lacks %s", c.text)
		}
		if strings.Contains(carried(t, newSite(t, recording, c.options)), c.text) {
			t.Errorf("with %+v, the page holds %s", c.options, c.text)
		}
	}
}
