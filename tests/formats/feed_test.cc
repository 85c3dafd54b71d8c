#include "formats/feed.h"

#include "lede/v1/catalog.pb.h"
#include "tests/formats/files.h"

namespace lede {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Reading Read(absl::string_view content, const FeedOptions& options = {}) {
  return {content, [&](Input& input, RowSink& sink) { return ReadFeed(input, {}, options, sink); }};
}

std::string Rss(absl::string_view entry) {
  return absl::StrCat("<rss><channel><link>https://www.example.org/</link>\n<item>", entry,
                      "</item></channel></rss>");
}

v1::Item ItemOf(absl::string_view entry, const FeedOptions& options = {}) {
  return dynamic_cast<v1::Item&>(*Read(Rss(entry), options).messages.at(0));
}

TEST(Feed, EveryFormatGivesTheSameItem) {
  for (const char* content :
       {"\n<?xml version='1.0' encoding='ISO-8859-1'?><rss version='2.0' xmlns:m='urn:m'><channel>"
        "<title>Daily</title><link>https://example.org/</link><language>en_GB</language><item>"
        "<m:title>Photo</m:title><title>Caf\xE9\n opens</title><guid>urn:s:1</guid>"
        "<link>/news/1</link><category>food</category><category>food</category>"
        "<description><![CDATA[<p>One</p><script>x()</script><p>t<b>w</b>o</p>]]></description>"
        "<pubDate>Fri, 15 Mar 2024 04:30:00 EST</pubDate></item></channel></rss>",
        R"(<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
                xmlns="http://purl.org/rss/1.0/" xmlns:d="http://purl.org/dc/elements/1.1/">
              <channel><title>Daily</title><d:language>en-GB</d:language></channel>
              <item r:about="urn:s:1"><title>Caf&amp;eacute; opens</title>
              <link>https://example.org/news/1</link><description>One two</description>
              <d:subject>food</d:subject><d:date>2024-03-15T10:30:00+01:00</d:date></item></r:RDF>)",
        R"(<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en-GB"><title>Daily</title>
              <link rel="self" href="https://example.org/feed"/><entry xml:base="news/">
              <id>urn:s:1</id><title type="html">&lt;i>Café&lt;/i> opens</title>
              <link rel="enclosure" href="1.mp3"/><link href="1"/><category term="food"/>
              <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">One<br/>two</div>
              </content><updated>2024-03-15T09:30:00Z</updated></entry></feed>)",
        R"({"title": "Daily", "language": "en-GB", "feed_url": "https://example.org/news/feed",
               "items": [{"id": "urn:s:1", "title": "Caf&#233; opens", "url": "1", "tags": ["food"],
               "content_html": "One<br>two", "date_published": "2024-03-15T09:30:00Z"}]})"}) {
    EXPECT_THAT(
        Read(content).rows,
        ElementsAre("{'id':'urn:s:1','title':'Café opens','url':'https://example.org/news/1',"
                    "'text':'One two','topics':['food'],'source':'Daily',"
                    "'attributes':{'language':'en-gb'},'publish_time':'2024-03-15T09:30:00Z',"
                    "'update_time':'2024-03-15T09:30:00Z'}"))
        << content;
  }
}

TEST(Feed, IdsAreStableAndKeepSitesApart) {
  EXPECT_EQ(ItemOf("<guid>42</guid><title>A</title>").id(), "example.org/42");
  EXPECT_EQ(ItemOf("<guid>42</guid><title>A</title>", {.id_prefix = ""}).id(), "42");
  EXPECT_EQ(ItemOf("<link>a b</link>").id(), "https://www.example.org/a%20b");
  EXPECT_EQ(ItemOf("<title>A</title>").id(), ItemOf("<title>A</title><category>x</category>").id());
  EXPECT_NE(ItemOf("<title>A</title>").id(), ItemOf("<title>B</title>").id());
  const std::string link = "<link>https://example.org/" + std::string(300, 'x');
  EXPECT_EQ(ItemOf(link + "1</link>").id().size(), 256);
  EXPECT_NE(ItemOf(link + "1</link>").id(), ItemOf(link + "2</link>").id());
}

TEST(Feed, APlainTitleIsNotTakenForHtml) {
  EXPECT_EQ(ItemOf("<title>R&amp;D on vector&lt;int></title>").title(), "R&D on vector<int>");
  EXPECT_EQ(ItemOf("<description>No title</description>").title(), "No title");
}

TEST(Feed, LeavesOutABadLinkOrDateWithANote) {
  const Reading reading =
      Read(Rss("<guid>urn:a</guid><link>javascript:go()</link><pubDate>15 dic 2024</pubDate>"));
  EXPECT_THAT(reading.rows, ElementsAre("{'id':'urn:a','update_time':'1970-01-01T00:00:01Z'}"));
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("not http or https"), HasSubstr("not a date")));
}

TEST(Feed, AnEmbargoedEntryIsNotUpdatedInTheFuture) {
  const v1::Item item = ItemOf("<title>A</title><pubDate>2030-01-01</pubDate>",
                               {.now = absl::FromUnixSeconds(1'700'000'000)});
  EXPECT_EQ(item.publish_time().seconds(), 1'893'456'000);
  EXPECT_LT(item.update_time().seconds(), 1'700'000'000);
}

TEST(Feed, ExpandsNoEntity) {
  for (const char* declaration : {"'text'", "SYSTEM 'no-such-file.txt'"}) {
    const Reading reading = Read(
        absl::StrCat("<!DOCTYPE rss [<!ENTITY e ", declaration, ">]>", Rss("<title>&e;</title>")));
    EXPECT_THAT(reading.rows, IsEmpty());
    EXPECT_THAT(reading.error, HasSubstr("declares entities"));
  }
}

TEST(Feed, SaysWhatIsWrong) {
  EXPECT_THAT(Read(Rss("<title>A & B</title>")).error, StartsWith("not well-formed XML: line 2: "));
  EXPECT_THAT(Read("<html><body/></html>").error, HasSubstr("web page"));
  EXPECT_THAT(Read(R"({"id": "a"})").error, HasSubstr("not a JSON Feed"));
  EXPECT_THAT(Read("Not Found").error, HasSubstr("starts with \"Not Found"));
  EXPECT_THAT(Read("").error, HasSubstr("empty"));
  EXPECT_THAT(Read(Rss("")).refusals, ElementsAre(StartsWith("2: the entry needs")));
}

}  // namespace
}  // namespace lede
