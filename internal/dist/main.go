// Command dist builds the release archives. Run it from the root of the repository.
//
// The same commit and Go release give the same bytes, wherever and whenever they are built.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mcploupe/internal/cli"
)

const checksumFile = "SHA256SUMS"

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "the `FOLDER` to write to")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	}
	if err := release(*out, platforms); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(out string, platforms []string) error {
	if err := checkTags(); err != nil {
		return err
	}
	date, err := sourceDate()
	if err != nil {
		return err
	}
	shared, err := sharedFiles(date)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		system, processor, _ := strings.Cut(platform, "/")
		own, err := target{system, processor}.files()
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		folder := strings.Join([]string{"mcploupe", cli.Release, system, processor}, "_")
		name, pack := folder+".tar.gz", packTar
		if system == "windows" {
			name, pack = folder+".zip", packZip
		}
		var archive bytes.Buffer
		if err := pack(&archive, folder, append(own, shared...), date); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, checksumFile), sums.Bytes(), 0o644)
}

// checkTags keeps a tag and the source from naming different releases.
func checkTags() error {
	tags, _ := exec.Command("git", "tag", "--points-at", "HEAD", "--list", "v[0-9]*").Output() // outside git there are none
	for tag := range strings.FieldsSeq(string(tags)) {
		if tag != "v"+cli.Release {
			return fmt.Errorf("the commit is tagged %s, but Release in internal/cli/version.go is %s", tag, cli.Release)
		}
	}
	return nil
}

// sourceDate returns the time that every file in an archive has.
func sourceDate() (time.Time, error) {
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		committed, err := exec.Command("git", "log", "-1", "--format=%ct").Output()
		if err != nil {
			return time.Time{}, fmt.Errorf("cannot read the commit's date (%w): outside a clone, set SOURCE_DATE_EPOCH", err)
		}
		epoch = strings.TrimSpace(string(committed))
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH must be a number of seconds, not %q", epoch)
	}
	return time.Unix(seconds, 0).UTC(), nil
}
