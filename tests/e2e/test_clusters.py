"""Many ranks with one terminal and one report folder."""

import json
import os
import shutil
import unittest

from harness import CuwhyTest

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca plm isolated --mca oob_tcp_if_include lo -n 4"


@unittest.skipUnless(shutil.which("mpirun"), "Open MPI is not installed")
class UnderMpirun(CuwhyTest):
    def job(self, rank_two, others):
        script = f'sleep 1; [ "$OMPI_COMM_WORLD_RANK" = 2 ] && exec {rank_two}\nexec {others}\n'
        (self.folder / "job.sh").write_text(script)
        return self.shell(f"{MPIRUN} cuwhy --report-dir reports sh job.sh")

    def ranks(self):
        reports = (self.folder / "reports").glob("*-rank*.json")
        return sorted(json.loads(path.read_text())["facts"]["identity"]["rank"] for path in reports)

    def test_one_planted_fault_is_that_rank_and_that_cause(self):
        outcome = self.job("actor start launch=faulty sync", "sleep 50")
        self.assertEqual((outcome.status, self.ranks()), (1, [0, 1, 2, 3]), outcome.err)
        self.assertRegex(outcome.err, r"rank 2 on \S+: .*\n\nerror\[kernel-fault\]")
        self.assertEqual(outcome.err.count("cuwhy: "), 1)
        compared = self.expect("cuwhy compare --json reports", 1, "kernel-fault").report
        rows = {row["label"]: row["text"] for row in compared["overview"]}
        self.assertEqual(rows["failed"], f"kernel-fault: rank 2 on {os.uname().nodename}")
        self.assertEqual((compared["summary"], rows["ended"].count("rank")), ("1 of 4 reports failed", 3))

    def test_a_healthy_job_prints_one_line(self):
        outcome = self.job("actor start", "actor start")
        self.assertEqual((outcome.status, outcome.err.count("\n"), self.ranks()), (0, 1, [0, 1, 2, 3]), outcome.err)

    def test_a_fleet_with_one_cause_prints_it_once_for_each_job(self):
        for _ in range(2):
            outcome = self.shell(f"CUDA_VISIBLE_DEVICES= {MPIRUN} sh -c 'cuwhy doctor --report-dir reports; true'")
            self.assertEqual(outcome.out.count("error[devices-hidden]"), 1)
        self.assertEqual((len(self.ranks()), len(os.listdir(self.folder / "reports"))), (8, 8))


class Ranks(CuwhyTest):
    def rank(self, number, command):
        self.shell(f"export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID={number}; {command}")

    def test_the_first_to_fail_comes_first_and_its_difference_is_named(self):
        self.rank(3, "CUDA_VISIBLE_DEVICES=9 cuwhy --report-dir r actor start")
        self.rank(0, "cuwhy --report-dir r actor start copy=0")
        self.rank(1, "cuwhy --report-dir r actor start")
        self.assertRegex(
            self.expect("cuwhy compare r", 1).out,
            r"(?s)first +rank 3.*devices-hidden: rank 3.*argument: rank 0.*error\[devices-hidden",
        )
        self.assertRegex(self.expect("cuwhy compare r/*rank[13]*", 1).out, "differs +`CUDA_VISIBLE_DEVICES=9`")

    def test_the_workers_of_a_launcher_are_named_by_rank(self):
        outcome = self.expect(
            "why sh -c 'RANK=0 actor start; RANK=1 actor start copy=0; exit 1'", 1, "invalid-argument"
        )
        self.assertIn("rank 1, process ", outcome.err)
