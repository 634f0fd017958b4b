package flextemplate

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/rollrank/rollrank/runners"
)

const required = "--anchor=yesterday --db_secret=env:SHOP_URL --template_location=gs://jobs/job_object "

func TestOnlyTheLauncherIsALaunch(t *testing.T) {
	for line, want := range map[string]bool{
		required: true, "-template_location gs://jobs/j": true,
		"": false, "--help": false, "--db shop.db run --anchor yesterday": false, "run --dataflow-option template_location=gs://jobs/j": false,
		"--verbose run --dataflow-option template_location=gs://jobs/j": false,
	} {
		if IsLaunch(strings.Fields(line)) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

func TestParse(t *testing.T) {
	launch, err := Parse(strings.Fields(`--anchor previous --business_zone=UTC --db_secret=env:SHOP_URL --force --job=recap-weekly --novelty=1 ` +
		`--project=shop --redis_secret= --runner=DataflowRunner --zone=asia-northeast3-a`))
	want := []string{"recap", "weekly", "--week-start", "previous", "--runner=dataflow", "--zone=UTC", "--db-secret=env:SHOP_URL", "--force=true",
		"--dataflow-project=shop", `--dataflow-option="zone=asia-northeast3-a"`}
	if diff := cmp.Diff(want, launch.Args); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	for line, want := range map[string]string{required + "--job=serve": "must be ranking", "--anchor=yesterday": "db_secret", "--db_secret=env:A": "anchor"} {
		if _, err := Parse(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestTheLauncherGetsTheWorkersURLs(t *testing.T) {
	t.Setenv("SHOP_URL", "mysql://db/shop")
	t.Setenv("ROLLRANK_DB", "")
	launch, _ := Parse(strings.Fields(required))
	if err := launch.ExportSecrets(t.Context()); err != nil || os.Getenv("ROLLRANK_DB") != "mysql://db/shop" {
		t.Errorf("ROLLRANK_DB is %q, %v", os.Getenv("ROLLRANK_DB"), err)
	}
	launch, _ = Parse(strings.Fields(required + "--redis_secret=env:SHOP_UNSET"))
	if err := launch.ExportSecrets(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "redis_secret: ") {
		t.Errorf("got %v", err)
	}
}

func FuzzAnOptionsValueArrivesWhole(f *testing.F) {
	f.Add(`{"team":"rank","a,b":"c=d"}`)
	f.Add("x\" --force \"")
	f.Fuzz(func(t *testing.T, value string) {
		value = "v" + strings.ReplaceAll(value, "\r", "") // CSV reads CRLF as LF.
		launch, err := Parse(append(strings.Fields(required), "--labels="+value))
		if err != nil {
			t.Fatal(err)
		}
		options, flags := runners.Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
		options.AddFlags(flags)
		if err := flags.Parse(launch.Args[3:]); err != nil || !slices.Contains(options.Dataflow.More, "labels="+value) {
			t.Errorf("got %q, %v", options.Dataflow.More, err)
		}
	})
}
