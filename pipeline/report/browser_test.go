package report

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

// probe opens the report in a frame, uses it as a reader would, and prints what it saw.
const probe = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><pre></pre>
<iframe src="report.html" width="1240" height="800"></iframe>
<script>
onload = async () => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument
  const shown = selector => [...page.querySelectorAll(selector)].filter(e => e.checkVisibility())
  const texts = selector => shown(selector).map(e => e.textContent.trim())
  const fits = () => page.documentElement.scrollWidth <= page.documentElement.clientWidth
  const inked = bar => {
    bar.scrollIntoView({block: "center"})
    const lane = bar.previousSibling.getBoundingClientRect()
    const at = percent => page.elementFromPoint(lane.left + lane.width * (percent + 0.5) / 100, lane.top + lane.height / 2)
    return [...Array(100).keys()].filter(percent => at(percent) == bar).length
  }
  const seen = {
    First: texts(".panel h3"),
    Labels: texts(".tracks .label"),
    Wake: inked(shown(".tracks .fill.s0")[0]),
    Failures: texts("#failures td:first-child"),
    Foreign: page.querySelectorAll("script, img, [onerror]").length,
    BrokenLinks: [...page.links].filter(a => !page.getElementById(a.hash.slice(1))).length,
    Fits: fits(),
  }
  shown(".chips a")[1].click()
  await new Promise(done => setTimeout(done, 100))
  seen.Second = texts(".panel h3")
  frame.width = 400
  seen.FitsPhone = fits()
  seen.Offline = await frame.contentWindow.fetch("fetched").then(() => false, () => true)
  document.querySelector("pre").textContent = JSON.stringify(seen)
}
</script>`

type sight struct {
	First, Second, Labels, Failures []string
	// Wake is the percentage of its lane that its bar covers.
	Wake, Foreign, BrokenLinks int
	Fits, FitsPhone, Offline   bool
}

func TestThePageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	const oddID, oddState = "</text><img src=x onerror=alert(1)>", "<script>1</script>"
	d, rows := newDesk(t), []string{"sequence_id,x0"}
	for i := range 200 {
		rows = append(rows, fmt.Sprintf("%s,%d", []string{oddID, "night"}[i/100], i%100/20*10))
	}
	d.write("in/good.csv", strings.Join(rows, "\n"))
	d.write("in/damaged.parquet", "not a table")
	d.write("model.json", model([]string{"W", "N2", "N3", "REM", oddState}, 2, 1, 0.9))
	d.submit(1, "run", "in", "--model", "model.json", "--out", "out")
	pages := map[string]string{"/": probe, "/report.html": d.report("out")}

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" {
			t.Errorf("the browser asked for %s", r.URL)
		}
		fmt.Fprint(w, pages[r.URL.Path])
	}))
	defer server.Close()
	profile, err := os.MkdirTemp("", "mixseg-browser") //nolint:usetesting // Chromium's children may still write as it is removed.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + profile, "--virtual-time-budget=10000", "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, args...).Output()
	if err != nil {
		t.Fatal(err)
	}

	_, printed, _ := strings.Cut(string(dom), "<pre>")
	printed, _, _ = strings.Cut(printed, "</pre>")
	var got sight
	if err := json.Unmarshal([]byte(html.UnescapeString(printed)), &got); err != nil {
		t.Fatalf("%v in %s", err, dom)
	}
	want := sight{
		First: []string{oddID + " good.csv"}, Second: []string{"night good.csv"}, Failures: []string{"damaged.parquet"},
		Labels: []string{"x0", "W", "REM", "N2", "N3", oddState, "confidence", "PMAP, α = 0", "hybrid, α = 0.5", "Viterbi, α = 1", "where they differ"},
		Wake:   20, Fits: true, FitsPhone: true, Offline: true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("saw  %+v\nwant %+v", got, want)
	}
}
