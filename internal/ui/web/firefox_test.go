package web

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/hotlens/hotlens/internal/testenv"
)

// firefox is driven through Marionette, its own form of WebDriver, which needs no further program.
// Each message is its length, a colon, and JSON.
type firefox struct {
	out io.Writer
	in  *bufio.Reader
}

// firefoxSettings choose a free port, and keep the browser from reaching for other machines.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.startup.page", 0);
`

type object = map[string]any

func startFirefox(t testing.TB) driver {
	program, profile := testenv.Tool(t, "firefox-esr", "firefox"), t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600); err != nil {
		t.Fatal(err)
	}
	process := exec.CommandContext(t.Context(), program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	process.Env = append(os.Environ(), "HOME="+profile)
	// Its helper processes end when it does, and Wait knows that by their closing this pipe.
	process.Stderr, process.WaitDelay = io.Discard, patience
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Wait() }) // the context has killed it

	connection := must((&net.Dialer{}).DialContext(t.Context(), "tcp", "127.0.0.1:"+awaitPort(t, profile)))(t)
	t.Cleanup(func() { _ = connection.Close() })
	f := firefox{connection, bufio.NewReader(connection)}
	must(f.receive())(t) // a greeting
	must(f.call("NewSession", object{}))(t)
	var border [2]int
	if err := json.Unmarshal(must(f.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]"))(t), &border); err != nil {
		t.Fatal(err)
	}
	must(f.call("SetWindowRect", object{"width": screenWidth + border[0], "height": screenHeight + border[1]}))(t)
	return f
}

func awaitPort(t testing.TB, profile string) string {
	const longestStart = 2 * time.Minute
	for deadline := time.Now().Add(longestStart); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort")); len(port) > 0 {
			return strings.TrimSpace(string(port))
		}
	}
	t.Fatal("Firefox did not start")
	return ""
}

func (f firefox) receive() ([]byte, error) {
	var length int
	if _, err := fmt.Fscanf(f.in, "%d:", &length); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(f.in, message)
	return message, err
}

// call sends a WebDriver command, and returns its value.
func (f firefox) call(command string, parameters object) (value any, err error) {
	const isCommand, id = 0, 1
	message, _ := json.Marshal([]any{isCommand, id, "WebDriver:" + command, parameters}) // plain values
	if _, err := fmt.Fprintf(f.out, "%d:%s", len(message), message); err != nil {
		return nil, err
	}
	if message, err = f.receive(); err != nil {
		return nil, err
	}
	var failure *struct{ Message string }
	var result struct{ Value any }
	if err := json.Unmarshal(message, &[]any{new(int), new(int), &failure, &result}); err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, fmt.Errorf("%s: %s", command, failure.Message)
	}
	return result.Value, nil
}

func (f firefox) navigate(address string) error {
	_, err := f.call("Navigate", object{"url": address})
	return err
}

func (f firefox) evaluate(expression string) (json.RawMessage, error) {
	value, err := f.call("ExecuteScript", object{"script": "return " + asJSON(expression), "args": []any{}})
	text, _ := value.(string)
	return json.RawMessage(text), err
}

func (f firefox) perform(device string, actions ...object) error {
	_, err := f.call("PerformActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}})
	return err
}

func (f firefox) typeKeys(keys string) error {
	inWebDriver := strings.NewReplacer(kb.Backspace, "\ue003", kb.Tab, "\ue004", kb.Enter, "\ue006", kb.Escape, "\ue00c",
		kb.ArrowLeft, "\ue012", kb.ArrowUp, "\ue013", kb.ArrowRight, "\ue014", kb.ArrowDown, "\ue015")
	var actions []object
	for _, key := range inWebDriver.Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.perform("key", actions...)
}

func pointerMove(to point) object {
	return object{"type": "pointerMove", "x": int(to.X), "y": int(to.Y)}
}

func (f firefox) dragMouse(from, to point, isRight bool) error {
	button := 0
	if isRight {
		button = 2
	}
	return f.perform("pointer", pointerMove(from), object{"type": "pointerDown", "button": button}, pointerMove(to), object{"type": "pointerUp", "button": button})
}

func (f firefox) moveMouse(to point) error { return f.perform("pointer", pointerMove(to)) }
