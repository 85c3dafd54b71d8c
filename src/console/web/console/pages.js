// The console's pages, and how many seconds each waits between polls.

import { audiencePage } from "./pages/audience.js";
import { experimentsPage } from "./pages/experiments.js";
import { frontPage } from "./pages/front.js";
import { objectivePage } from "./pages/objective.js";
import { readerPage } from "./pages/reader.js";
import { rulesPage } from "./pages/rules.js";
import { trendsPage } from "./pages/trends.js";

export const PAGES = [
  { name: "front", title: "Front page", render: frontPage, seconds: 5 },
  { name: "trends", title: "Trends", render: trendsPage, seconds: 10 },
  { name: "audience", title: "Audience", render: audiencePage, seconds: 15 },
  { name: "reader", title: "View as reader", render: readerPage, seconds: 5 },
  { name: "rules", title: "Rules", render: rulesPage, seconds: 5 },
  { name: "objective", title: "Objective", render: objectivePage, seconds: 15 },
  { name: "experiments", title: "Experiments", render: experimentsPage, seconds: 15 },
];
